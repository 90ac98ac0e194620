package state

import (
	_ "embed"
	"slices"

	"pgweir/internal/operator"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

var (
	//go:embed sql/view_columns.sql
	viewColumnsSQL string
	//go:embed sql/replace_view.sql
	replaceViewText string

	replaceViewSQL = statement.Parse[replacedView](replaceViewText)
)

// replacedView is the data of the statement that gives a view another query.
type replacedView struct {
	*View
	Stored []viewColumn
}

type viewColumn struct {
	Name      string
	Type      string // as SQL
	Collation string // as SQL; empty if the type has none
}

// UpgradeView points the stage's view of format 1 at today's tables. The view is replaced in
// place, with the columns that it had, since users grant rights on it and build views over it.
// It is dropped only if the stage no longer has those columns to show.
func (s *Store) UpgradeView(tx *db.Tx) error {
	name := statement.Ident("pgweir", s.scope.StageName(s.stage.Number, "open"))
	replaced := replacedView{View: s.View()}
	var column viewColumn
	err := tx.Query(viewColumnsSQL, []any{name}, []any{&column.Name, &column.Type, &column.Collation},
		func() { replaced.Stored = append(replaced.Stored, column) })
	if err != nil || len(replaced.Stored) == 0 {
		return err
	}
	sameName := func(stored viewColumn, shown operator.Column) bool { return stored.Name == shown.Name }
	if replaced.View != nil && slices.EqualFunc(replaced.Stored, replaced.Columns, sameName) {
		return tx.Script(replaceViewSQL.Render(replaced))
	}
	if err := tx.Script("DROP VIEW " + name); err != nil {
		return err
	}
	return s.createView(tx)
}
