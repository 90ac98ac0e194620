package edit

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// When an edit takes an aggregate away, the tables and columns of those after it get lower
// numbers. This file knows them again, as operator.Narrower describes.

// storedTable is a table of a stage, as the catalog has it.
type storedTable struct {
	Relation
	comment string
	columns []storedColumn
}

type storedColumn struct {
	name, comment string
	typeOID       uint32 // of the elements, in an array
}

// narrowing is a stored table, and the declared one that it is to become; nil if none.
type narrowing struct {
	stored   *storedTable
	declared *operator.Table
}

var (
	partialNumber = regexp.MustCompile(`^a[0-9]+_`)
	valueName     = regexp.MustCompile(`^value_[0-9]+$`)
)

// columnIdentity is the same for a column before and after it has been numbered anew.
func columnIdentity(name, comment string) string {
	if valueName.MatchString(name) {
		return "value " + comment
	}
	return partialNumber.ReplaceAllString(name, "partial ")
}

// find returns the position of the stored column that holds a declared one, or -1.
func (t *storedTable) find(declared operator.Column) int {
	held := declared.Type
	if declared.Element != nil {
		held = *declared.Element
	}
	return slices.IndexFunc(t.columns, func(column storedColumn) bool {
		return columnIdentity(column.name, column.comment) == columnIdentity(declared.Name, declared.Comment) &&
			column.typeOID == pgwire.ForState(held).OID
	})
}

// holds reports whether the table has all that a declared one needs.
func (t *storedTable) holds(declared *operator.Table) bool {
	const digits = "0123456789"
	family := strings.TrimRight(declared.Name, digits)
	if strings.TrimRight(t.Kind, digits) != family || family != declared.Name && !strings.HasPrefix(t.comment, declared.Comment+", for stage ") {
		return false
	}
	return !slices.ContainsFunc(declared.Columns, func(column operator.Column) bool { return t.find(column) < 0 })
}

// planNarrowing pairs the tables that are stored under a number with those that a stage declares.
// It returns false if one of those is not there.
func (e *Edit) planNarrowing(tx *db.Tx, stage *plan.Stage, number int) (pairs []narrowing, ok bool, err error) {
	relations, err := Relations(tx, e.Prefix)
	if err != nil {
		return nil, false, err
	}
	env := &operator.Env{
		Shape: &stage.Shape, Timeline: operator.NewTimeline(&stage.Shape),
		InheritsRows: e.Definition.InheritsRows, PacksDistinct: e.Definition.PacksDistinct,
	}
	declared := slices.Clone(stage.Operator.New(env).Tables())
	for _, relation := range relations {
		if relation.OfSink || relation.IsView || relation.Number != number {
			continue
		}
		pair := narrowing{stored: &storedTable{Relation: relation}}
		var column storedColumn
		targets := []any{&pair.stored.comment, &column.name, &column.comment, &column.typeOID}
		err := tx.Query(readCommentsSQL, []any{relation.Quoted()}, targets, func() { pair.stored.columns = append(pair.stored.columns, column) })
		if err != nil {
			return nil, false, err
		}
		if i := slices.IndexFunc(declared, pair.stored.holds); i >= 0 {
			pair.declared = declared[i]
			declared = slices.Delete(declared, i, i+1)
		}
		pairs = append(pairs, pair)
	}
	return pairs, len(declared) == 0, nil
}

// narrowedStages leaves out the stages whose state any edit makes anew.
func (e *Edit) narrowedStages(insert *plan.Insert) []*plan.Stage {
	return slices.DeleteFunc(e.stagesOf(insert), func(stage *plan.Stage) bool { return stage.Editable })
}

// checkNarrowing says why an INSERT's state can't do without some aggregates, or returns "".
func (e *Edit) checkNarrowing(tx *db.Tx, insert *plan.Insert) (obstacle string, err error) {
	for _, stage := range e.narrowedStages(insert) {
		_, ok, err := e.planNarrowing(tx, stage, e.continues[stage].Number)
		if err != nil {
			return "", err
		}
		if !ok {
			return "the aggregates that are left are stored in another way without the others", nil
		}
	}
	return "", nil
}

// narrow drops the state of the aggregates that are gone. The stages have their new numbers.
func (e *Edit) narrow(tx *db.Tx) error {
	for _, change := range e.kept() {
		if !change.Narrowed {
			continue
		}
		for _, stage := range e.narrowedStages(change.Insert) {
			pairs, _, err := e.planNarrowing(tx, stage, stage.Number)
			if err != nil {
				return err
			}
			var script []string
			for _, pair := range pairs {
				script = append(script, pair.fitColumns()...)
			}
			script = append(script, fitTables(pairs)...)
			if err := tx.Script(strings.Join(script, ";\n")); err != nil {
				return err
			}
		}
	}
	return nil
}

// fitColumns returns the statements that drop and rename a table's columns. A column may take the
// name of another that has yet to move, so each moves in two steps.
func (n narrowing) fitColumns() (script []string) {
	if n.declared == nil {
		return nil
	}
	alter := "ALTER TABLE " + n.stored.Quoted()
	var second []string
	for i, column := range n.stored.columns {
		declared := slices.IndexFunc(n.declared.Columns, func(c operator.Column) bool { return n.stored.find(c) == i })
		switch {
		case declared < 0:
			script = append(script, alter+" DROP COLUMN "+statement.Ident(column.name))
		case n.declared.Columns[declared].Name != column.name:
			onTheWay := "pgweir_moving_" + strconv.Itoa(i)
			script = append(script, alter+" RENAME COLUMN "+statement.Ident(column.name)+" TO "+onTheWay)
			second = append(second, alter+" RENAME COLUMN "+onTheWay+" TO "+statement.Ident(n.declared.Columns[declared].Name))
		}
	}
	return append(script, second...)
}

// fitTables returns the statements that drop and rename a stage's tables.
func fitTables(pairs []narrowing) (script []string) {
	names := map[string]string{}
	for _, pair := range pairs {
		switch {
		case pair.declared == nil:
			script = append(script, pair.stored.DropSQL())
		case pair.declared.Name != pair.stored.Kind:
			names[pair.stored.Name] = strings.TrimSuffix(pair.stored.Name, pair.stored.Kind) + pair.declared.Name
		}
	}
	return append(script, RenameSQL(names)...)
}
