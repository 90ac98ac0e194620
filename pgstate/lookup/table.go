package lookup

import (
	"context"
	"fmt"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/flow"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// table reads one join's table. It is used under its set's mutex.
type table struct {
	statement.Relation
	set      *Set
	planned  *plan.Lookup
	toStored []expr.Eval // converts each key to the table's type
	toJob    []expr.Eval // converts each column to the job's type
	env      expr.Env
}

// bind matches the join's columns with the table's, or says what stands in the way.
func (t *table) bind(tx *db.Tx) error {
	found, err := catalog.Find(tx, t.planned.Table.Schema, t.planned.Table.Name, []string{"SELECT"})
	if err != nil {
		return err
	}
	t.Name = found.Quoted()
	if !found.Exists() {
		return &db.Mismatch{Problems: []string{"the lookup table " + t.Name + " doesn't exist; create and fill it first"}}
	}
	var problems []string
	for _, field := range t.planned.Columns {
		stored := found.Column(field.Name)
		if stored == nil {
			problems = append(problems, found.AdviseMissing(field))
			continue
		}
		carrier, ok := stored.Carrier(field.Type)
		convert, err := catalog.Conversion(carrier.Type.Value, field.Type)
		switch {
		case field.Type.IsNested():
			problems = append(problems, fmt.Sprintf("a lookup join can't read %s, of type %s; declare it as a STRING", field.Name, field.Type))
		case !ok || err != nil:
			problems = append(problems, found.AdviseUnfit(field, stored))
		case len(stored.Denied) > 0:
			problems = append(problems, fmt.Sprintf("column %s of table %s may not be read; to mend it: GRANT SELECT ON %[2]s TO %s;",
				statement.Ident(stored.Name), t.Name, statement.Ident(tx.Pgx.Config().User)))
		}
		if field.Type.Kind == value.KindDecimal {
			// Postgres rounds to the declared scale. A number with too many digits is left for read to find.
			carrier.Type.Name = fmt.Sprintf("numeric(1000,%d)", field.Type.Scale)
		}
		t.Columns = append(t.Columns, carrier)
		t.toJob = append(t.toJob, convert)
	}
	if len(problems) > 0 {
		return &db.Mismatch{Problems: problems}
	}
	for _, i := range t.planned.Keys {
		convert, err := catalog.Conversion(t.planned.Columns[i].Type, t.Columns[i].Type.Value)
		if err != nil {
			return err
		}
		t.Keys = append(t.Keys, t.Columns[i])
		t.toStored = append(t.toStored, convert)
	}
	return nil
}

// convertAll converts a row in place.
func convertAll(env *expr.Env, row []value.Value, conversions []expr.Eval) error {
	for i, convert := range conversions {
		if convert == nil {
			continue
		}
		converted, err := convert(env, row[i:])
		if err != nil {
			return err
		}
		row[i] = converted
	}
	return nil
}

// fetch reads the rows of some keys, or fails with flow.ErrTooLarge if they take more than limit bytes.
func (t *table) fetch(ctx context.Context, keys [][]value.Value, limit int) ([]flow.Matches, error) {
	matches := make([]flow.Matches, len(keys))
	total := 0
	err := t.set.use(ctx, t.planned.URL, func(tx *db.Tx) error {
		defer t.env.Arena.Reset()
		probes := db.NewRowSet(append([]pgwire.Type{db.IntType}, statement.TypesOf(t.Keys)...)...)
		for tag, key := range keys {
			// A key that the table's types can't hold matches nothing.
			row := append([]value.Value{value.Int(int64(tag))}, key...)
			if convertAll(&t.env, row[1:], t.toStored) == nil {
				_ = probes.TryAdd(row)
			}
		}
		return tx.ReadAlone(t.SQL(lookUpSQL), probes.Types, probes.Take(), func(fields [][]byte) {
			if total > limit {
				return
			}
			found := &matches[db.IntType.Decode(fields[0]).Int()]
			bytes := len(fields) * budget.ValueBytes
			for _, field := range fields[1:] {
				bytes += len(field)
			}
			found.Bytes += bytes
			total += bytes
			if row, err := t.read(fields[1:]); err != nil {
				found.Err = fmt.Errorf("the lookup table %s: %w", t.Name, err)
			} else {
				found.Rows = append(found.Rows, row)
			}
		})
	})
	if err != nil {
		return nil, &Error{fmt.Errorf("read the lookup table %s: %w", t.Name, err)}
	}
	if total > limit {
		return nil, flow.ErrTooLarge
	}
	return matches, nil
}

// read makes a row of the job's types. Its error is for the records that match the row.
func (t *table) read(fields [][]byte) ([]value.Value, error) {
	row := db.DecodeFields(nil, t.Columns, fields)
	for i, field := range t.planned.Columns {
		if fields[i] != nil && !holds(t.Columns[i].Type.Value, row[i]) {
			return nil, fmt.Errorf("column %s has a value that doesn't fit %s", field.Name, field.Type)
		}
	}
	if err := convertAll(&t.env, row, t.toJob); err != nil {
		return nil, err
	}
	for i, field := range t.planned.Columns {
		row[i] = value.Clone(field.Type, row[i])
	}
	return slices.Clip(row), nil
}

// holds reports whether what was decoded from a field that isn't NULL is a value of type t.
func holds(t value.Type, v value.Value) bool {
	switch {
	case v.IsNull(): // a numeric NaN
		return false
	case t.IsInteger():
		return !v.IsWide() && value.IntFits(t.Kind, v.Int())
	case t.Kind == value.KindDecimal:
		return v.Wide().Fits(t.Precision)
	case t.Kind == value.KindDate:
		return value.MinTimestamp/value.Day <= v.Int() && v.Int() <= value.MaxTimestamp/value.Day
	default:
		return !t.IsTimestamp() || value.InRange(v.Int())
	}
}
