package pgstate

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"pgweir/internal/budget"
	"pgweir/internal/flow"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
)

// lookups is the tables of a job's lookup joins. They have connections of their own,
// one for each database, since lanes read them while a commit is under way.
type lookups struct {
	mutex  sync.Mutex
	links  map[string]*link
	tables flow.Tables
}

// open checks each lookup table, and gives it an empty cache.
func (l *lookups) open(ctx context.Context, job *plan.Job) error {
	l.tables = flow.Tables{}
	for _, lookup := range job.Lookups() {
		table := &lookupTable{lookups: l, planned: lookup, env: expr.Env{Zone: job.Settings.Zone}}
		err := l.use(ctx, lookup.URL, table.bind)
		if err == nil {
			l.tables[lookup], err = flow.NewTable(lookup, table.fetch, budget.Lookups/len(job.Lookups()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *lookups) use(ctx context.Context, url string, work func(*session) error) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.links[url] == nil {
		link, err := newLink(url)
		if err != nil {
			return err
		}
		l.links[url] = link
	}
	return l.links[url].use(ctx, work)
}

func (l *lookups) close() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, link := range l.links {
		link.close()
	}
}

// lookupTable reads one join's table. It is used under the lookups' mutex.
type lookupTable struct {
	relation
	lookups  *lookups
	planned  *plan.Lookup
	toStored []expr.Eval // for each key
	toJob    []expr.Eval // for each column
	env      expr.Env
}

func (t *lookupTable) bind(tx *session) error {
	found, err := findTable(tx, t.planned.Table.Schema, t.planned.Table.Name, []string{"SELECT"})
	if err != nil {
		return err
	}
	if t.Name = found.quoted(); !found.exists() {
		return &mismatch{[]string{"the lookup table " + t.Name + " doesn't exist; create and fill it first"}}
	}
	var problems []string
	for _, field := range t.planned.Columns {
		stored := found.column(field.Name)
		if stored == nil {
			problems = append(problems, found.missing(field))
			continue
		}
		carrier, ok := stored.carrier(field.Type)
		convert, err := conversion(carrier.Type.Value, field.Type)
		switch {
		case field.Type.IsNested():
			problems = append(problems, fmt.Sprintf("a lookup join can't read %s, of type %s; declare it as a STRING", field.Name, field.Type))
		case !ok || err != nil:
			problems = append(problems, found.unfit(field, stored))
		case len(stored.denied) > 0:
			problems = append(problems, fmt.Sprintf("column %s of table %s may not be read; to mend it: GRANT SELECT ON %[2]s TO %s;",
				ident(stored.name), t.Name, ident(tx.conn.Config().User)))
		}
		if field.Type.Kind == value.KindDecimal {
			// Postgres rounds to the declared scale. A number with too many digits is left for read to find.
			carrier.Type.Name = fmt.Sprintf("numeric(1000,%d)", field.Type.Scale)
		}
		t.Columns, t.toJob = append(t.Columns, carrier), append(t.toJob, convert)
	}
	if len(problems) > 0 {
		return &mismatch{problems}
	}
	for _, i := range t.planned.Keys {
		convert, err := conversion(t.planned.Columns[i].Type, t.Columns[i].Type.Value)
		if err != nil {
			return err
		}
		t.Keys, t.toStored = append(t.Keys, t.Columns[i]), append(t.toStored, convert)
	}
	return nil
}

// convertAll converts a row in place.
func (t *lookupTable) convertAll(row []value.Value, conversions []expr.Eval) (err error) {
	for i, convert := range conversions {
		if convert != nil && err == nil {
			row[i], err = convert(&t.env, row[i:])
		}
	}
	return err
}

func (t *lookupTable) fetch(ctx context.Context, keys [][]value.Value, limit int) ([]flow.Matches, error) {
	matches := make([]flow.Matches, len(keys))
	total := 0
	err := t.lookups.use(ctx, t.planned.URL, func(tx *session) error {
		defer t.env.Arena.Reset()
		probes := newRowSet(append([]pgwire.Type{intType}, typesOf(t.Keys)...)...)
		for tag, key := range keys {
			// A key that the table's types can't hold matches nothing.
			if row := append([]value.Value{value.Int(int64(tag))}, key...); t.convertAll(row[1:], t.toStored) == nil {
				_ = probes.try(row)
			}
		}
		return tx.readAlone(t.sql("look up"), probes.types, probes.take(), func(fields [][]byte) {
			if total > limit {
				return
			}
			found := &matches[intType.Decode(fields[0]).Int()]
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
		return nil, &LookupError{fmt.Errorf("read the lookup table %s: %w", t.Name, err)}
	}
	if total > limit {
		return nil, flow.ErrTooLarge
	}
	return matches, nil
}

// read makes a row of the job's types. Its error is for the records that match the row.
func (t *lookupTable) read(fields [][]byte) ([]value.Value, error) {
	row := decode(nil, t.Columns, fields)
	for i, field := range t.planned.Columns {
		if fields[i] != nil && !holds(t.Columns[i].Type.Value, row[i]) {
			return nil, fmt.Errorf("column %s has a value that doesn't fit %s", field.Name, field.Type)
		}
	}
	if err := t.convertAll(row, t.toJob); err != nil {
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

// LookupError is a failure to read a lookup table. It reaches the engine through a
// lane, whose other errors stop the job; this one is waited out.
type LookupError struct{ Err error }

func (e *LookupError) Error() string { return e.Err.Error() }
func (e *LookupError) Unwrap() error { return e.Err }
