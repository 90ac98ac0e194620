package lookup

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
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// Set is the tables of a job's lookup joins. They have connections of their own,
// one for each database, since lanes read them while a commit is under way.
type Set struct {
	mutex  sync.Mutex
	conns  map[string]*db.Conn
	Tables flow.Tables
}

// New returns a set that has not connected yet.
func New() *Set { return &Set{conns: map[string]*db.Conn{}} }

// Open checks each lookup table, and gives it an empty cache.
func (l *Set) Open(ctx context.Context, job *plan.Job) error {
	l.Tables = flow.Tables{}
	for _, lookup := range job.Lookups() {
		table := &table{set: l, planned: lookup, env: expr.Env{Zone: job.Settings.Zone}}
		err := l.use(ctx, lookup.URL, table.bind)
		if err == nil {
			l.Tables[lookup], err = flow.NewTable(lookup, table.fetch, budget.Lookups/len(job.Lookups()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Set) use(ctx context.Context, url string, work func(*db.Tx) error) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.conns[url] == nil {
		conn, err := db.New(url)
		if err != nil {
			return err
		}
		l.conns[url] = conn
	}
	return l.conns[url].Use(ctx, work)
}

// Close releases the connections.
func (l *Set) Close() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, conn := range l.conns {
		conn.Close()
	}
}

// table reads one join's table. It is used under the lookups' mutex.
type table struct {
	statement.Relation
	set      *Set
	planned  *plan.Lookup
	toStored []expr.Eval // for each key
	toJob    []expr.Eval // for each column
	env      expr.Env
}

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
func (t *table) convertAll(row []value.Value, conversions []expr.Eval) (err error) {
	for i, convert := range conversions {
		if convert != nil && err == nil {
			row[i], err = convert(&t.env, row[i:])
		}
	}
	return err
}

func (t *table) fetch(ctx context.Context, keys [][]value.Value, limit int) ([]flow.Matches, error) {
	matches := make([]flow.Matches, len(keys))
	total := 0
	err := t.set.use(ctx, t.planned.URL, func(tx *db.Tx) error {
		defer t.env.Arena.Reset()
		probes := db.NewRowSet(append([]pgwire.Type{db.IntType}, statement.TypesOf(t.Keys)...)...)
		for tag, key := range keys {
			// A key that the table's types can't hold matches nothing.
			if row := append([]value.Value{value.Int(int64(tag))}, key...); t.convertAll(row[1:], t.toStored) == nil {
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

// Error is a failure to read a lookup table. It reaches the engine through a
// lane, whose other errors stop the job; this one is waited out.
type Error struct{ Err error }

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }
