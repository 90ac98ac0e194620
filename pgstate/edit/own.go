package edit

import (
	"cmp"
	"slices"
	"strings"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// OwnTable is a result table that pgweir created, and so alters to fit its sink. For any other
// table it only says what to alter.
type OwnTable struct {
	*catalog.Table
	sink  *plan.Sink
	types map[string]string // that pgweir gave its columns, where those are known
}

// FindOwnTable returns a sink's table, or nil if that is missing or not pgweir's to alter.
func FindOwnTable(tx *db.Tx, sink *plan.Sink) (*OwnTable, error) {
	found, err := FindTable(tx, sink)
	if err != nil || !found.Exists() {
		return nil, err
	}
	table := &OwnTable{Table: found, sink: sink}
	if err := tx.Query(findCreatedSQL, []any{found.OID}, []any{&table.types}, nil); err != nil || table.types == nil {
		return nil, err
	}
	return table, nil
}

// RecordCreated notes that pgweir has created some sinks' tables.
func RecordCreated(tx *db.Tx, created map[*plan.Sink]bool) error {
	for sink := range created {
		found, err := FindTable(tx, sink)
		if err != nil {
			return err
		}
		table := &OwnTable{Table: found, sink: sink, types: map[string]string{}}
		for _, field := range sink.Columns {
			table.types[plan.Fold(field.Name)] = catalog.TypeFor(field.Type)
		}
		if err := table.alter(tx, nil); err != nil {
			return err
		}
	}
	return nil
}

// AddMissingColumns adds to pgweir's own tables the columns that a job writes and they lack. It
// reports whether there were any.
func AddMissingColumns(tx *db.Tx, job *plan.Job) (added bool, err error) {
	for _, sink := range job.Sinks {
		if sink.Table == nil {
			continue
		}
		table, err := FindOwnTable(tx, sink)
		if err != nil {
			return false, err
		}
		if table == nil {
			continue
		}
		changes := table.additions()
		added = added || len(changes) > 0
		if err := table.alter(tx, changes); err != nil {
			return false, err
		}
	}
	return added, nil
}

// additions returns the changes that add the missing columns. It notes their types, and takes
// those that are not known for the declared ones.
func (t *OwnTable) additions() (changes []string) {
	for _, field := range t.sink.Columns {
		name := plan.Fold(field.Name)
		// One that differs only in case is better renamed, as the advice on it will say.
		if !slices.ContainsFunc(t.Columns, func(column catalog.Column) bool { return strings.EqualFold(column.Name, name) }) {
			t.types[name] = catalog.TypeFor(field.Type)
			changes = append(changes, "ADD COLUMN "+statement.Ident(name)+" "+t.types[name])
		}
		t.types[name] = cmp.Or(t.types[name], catalog.TypeFor(field.Type))
	}
	return changes
}

// Retyped reports whether the sink declares a column with another type than pgweir gave it.
func (t *OwnTable) Retyped(name, declaredType string) bool {
	given, known := t.types[name]
	return known && given != declaredType && t.Column(name) != nil
}

// FitColumns adds the missing columns, and gives those whose declared type has changed the new
// one. That rewrites the table, so it is left to a rebuild.
func (t *OwnTable) FitColumns(tx *db.Tx) error {
	var changes []string
	for _, field := range t.sink.Columns {
		name := plan.Fold(field.Name)
		if declared := catalog.TypeFor(field.Type); t.Retyped(name, declared) {
			t.types[name] = declared
			// A value that the new type can't hold becomes NULL.
			changes = append(changes, "ALTER COLUMN "+statement.Ident(name)+" TYPE "+declared+
				" USING pgweir.converted("+statement.Ident(name)+", NULL::"+declared+")")
		}
	}
	return t.alter(tx, append(changes, t.additions()...))
}

// alter makes some changes to the table, and records its columns' types.
func (t *OwnTable) alter(tx *db.Tx, changes []string) error {
	if len(changes) > 0 {
		if err := tx.Script("ALTER TABLE " + t.Quoted() + " " + strings.Join(changes, ", ")); err != nil {
			return err
		}
	}
	_, err := tx.Exec(recordCreatedSQL, t.OID, t.types)
	return err
}

// DropUnfitKey drops the table's key if the sink has another, or none. It reports whether the
// table is then without the sink's key.
func (t *OwnTable) DropUnfitKey(tx *db.Tx) (unkeyed bool, err error) {
	if key := KeyNames(t.sink); len(key) > 0 {
		problems, err := t.CheckKey(tx, key)
		if err != nil || len(problems) == 0 {
			return false, err
		}
	}
	var constraint string
	var columns []string
	if err := tx.Query(findOwnKeySQL, []any{t.OID, t.nullableKeyName()}, []any{&constraint, &columns}, nil); err != nil {
		return false, err
	}
	if constraint == "" {
		return len(t.sink.Key) > 0, nil
	}
	return len(t.sink.Key) > 0, tx.Script(dropKeySQL.Render(namedKey{keyedTable{t.Quoted(), columns}, constraint}))
}

// namedKey is the data of statements on a constraint.
type namedKey struct {
	keyedTable
	Constraint string
}

// AddKey gives the table the sink's key. Rows that a rebuild has kept may have NULL in a new column
// of it, and then it can only be a UNIQUE constraint.
func (t *OwnTable) AddKey(tx *db.Tx) error {
	table := keyedTable{t.Quoted(), KeyNames(t.sink)}
	var hasNull bool
	if err := tx.Query(keyHasNullSQL.Render(table), nil, []any{&hasNull}, nil); err != nil {
		return err
	}
	if hasNull {
		return tx.Script(addUniqueKeySQL.Render(namedKey{table, t.nullableKeyName()}))
	}
	return tx.Script(addPrimaryKeySQL.Render(table))
}

func (t *OwnTable) nullableKeyName() string {
	const room = 50
	return strings.ToValidUTF8(t.Name[:min(len(t.Name), room)], "") + "_pgweir_key"
}
