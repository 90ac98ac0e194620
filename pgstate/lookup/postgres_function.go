package lookup

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgweir/internal/budget"
	"pgweir/internal/flow"
	"pgweir/internal/pgwire"
	"pgweir/internal/python"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

var (
	//go:embed sql/call_function.sql
	callFunctionText string
	//go:embed sql/limit_call.sql
	limitCallSQL string
	//go:embed sql/parameter_types.sql
	parameterTypesSQL string

	callFunctionSQL = statement.Parse[*postgresFunction](callFunctionText)
)

// notOfOneRow are the errors that say nothing about a call's arguments: of the connection, the
// transaction, the server's resources and its operator, and of missing objects and rights.
var notOfOneRow = []string{"08", "25", "3F", "40", db.ClassRule, "53", "55", "57P", "58", "XX001", "XX002"}

// postgresFunction calls a function in the job's database. It is used under its set's mutex.
type postgresFunction struct {
	// For the template. A column's Stored is the type that it is cast to on the function's side.
	Name      string
	IsTable   bool
	Arguments []statement.Column
	Results   []statement.Column

	set     *Set
	planned *plan.Function
	toSent  []expr.Eval // converts each argument for sending; nil where it needs nothing
	env     expr.Env
	sql     string
}

func newPostgresFunction(set *Set, planned *plan.Function, zone *time.Location) (*postgresFunction, error) {
	f := &postgresFunction{Name: statement.Ident(planned.Stored.Name), IsTable: planned.IsTable, set: set, planned: planned, env: expr.Env{Zone: zone}}
	if planned.Stored.Schema != "" {
		f.Name = statement.Ident(planned.Stored.Schema, planned.Stored.Name)
	}
	for i, parameter := range planned.Parameters {
		column := statement.Column{Name: "argument_" + strconv.Itoa(i), Type: pgwire.For(parameter), Stored: catalog.TypeFor(parameter)}
		if strings.HasSuffix(column.Stored, "[]") {
			column.Type = pgwire.For(value.StringType) // an array of arrays would be flattened
		}
		convert, err := catalog.Conversion(parameter, column.Type.Value)
		if err != nil {
			return nil, err
		}
		f.Arguments = append(f.Arguments, column)
		f.toSent = append(f.toSent, convert)
	}
	results := []value.Field{{Type: planned.Result}}
	if planned.IsTable {
		results = planned.Result.Item(0).Fields
	}
	for i, result := range results {
		f.Results = append(f.Results, statement.Column{Name: "result_" + strconv.Itoa(i), Type: pgwire.For(result.Type), Stored: catalog.TypeFor(result.Type)})
	}
	return f, nil
}

// bind finds a statement that Postgres accepts, or says what stands in the way. Postgres first
// chooses among the functions of the name by the job's types. If it finds none, and only one
// function can be meant, the arguments are cast to that one's parameters.
func (f *postgresFunction) bind(tx *db.Tx) error {
	err := f.check(tx)
	if db.HasCode(err, db.ClassRule) {
		var candidates [][]string
		var types []string
		args := []any{f.planned.Stored.Schema, f.planned.Stored.Name, len(f.Arguments)}
		if err := tx.Query(parameterTypesSQL, args, []any{&types}, func() { candidates = append(candidates, types) }); err != nil {
			return err
		}
		if len(candidates) == 1 {
			for i := range f.Arguments {
				f.Arguments[i].Stored = candidates[0][i]
			}
			err = f.check(tx)
		}
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && db.HasCode(err, db.ClassRule, db.CodeUnsupported, "3F") {
		return &db.Mismatch{Problems: []string{fmt.Sprintf("function %s can't be called in Postgres: %s; create it there first, or mend its CREATE FUNCTION",
			f.planned.Name, refusal.Message)}}
	}
	return err
}

// check runs the statement for no rows.
func (f *postgresFunction) check(tx *db.Tx) error {
	f.sql = callFunctionSQL.Render(f)
	_, err := f.query(tx, nil, 0)
	return err
}

// fetch calls the function for the first of some rows of arguments.
func (f *postgresFunction) fetch(ctx context.Context, args [][]value.Value, limit int) (matches []flow.Matches, err error) {
	err = f.set.use(ctx, f.planned.URL, func(tx *db.Tx) (err error) {
		matches, err = f.isolate(tx, args, limit)
		return err
	})
	if db.HasCode(err, db.CodeReadOnly) {
		return nil, db.Stopf("function %s writes to the database (%w); it may be called twice for a row, so it must only read", f.planned.Name, err)
	} else if err != nil {
		return nil, &Error{fmt.Errorf("call function %s in Postgres: %w", f.planned.Name, err)}
	}
	return matches, nil
}

// isolate calls for all the rows at once. One failing call fails the whole statement, so then it calls for each half.
func (f *postgresFunction) isolate(tx *db.Tx, args [][]value.Value, limit int) ([]flow.Matches, error) {
	if len(args) == 1 {
		limit = budget.Record
	}
	matches, err := f.query(tx, args, limit)
	refusal, fromPostgres := errors.AsType[*pgconn.PgError](err)
	tooLarge := errors.Is(err, flow.ErrTooLarge)
	switch {
	case !tooLarge && (!fromPostgres || db.HasCode(err, notOfOneRow...)):
		return matches, err
	case tooLarge && len(args) == 1:
		return []flow.Matches{{Err: fmt.Errorf("its result takes more than %d MB", budget.Record/budget.Megabyte)}}, nil
	case len(args) == 1:
		return []flow.Matches{{Err: errors.New(refusal.Message)}}, nil
	case db.HasCode(err, db.CodeQueryTimeout):
		// Each half with the slow call in it would wait for the whole timeout again.
		return f.oneByOne(tx, args, limit)
	}
	half := len(args) / 2
	matches, err = f.isolate(tx, args[:half], limit)
	if err != nil || tooLarge || len(matches) < half {
		return matches, err
	}
	rest, err := f.isolate(tx, args[half:], limit)
	return append(matches, rest...), err
}

func (f *postgresFunction) oneByOne(tx *db.Tx, args [][]value.Value, limit int) (matches []flow.Matches, _ error) {
	for i := 0; i < len(args) && limit >= 0; i++ {
		one, err := f.isolate(tx, args[i:i+1], limit)
		if err != nil {
			return nil, err
		}
		matches = append(matches, one[0])
		limit -= one[0].Bytes
	}
	return matches, nil
}

// query makes some calls in one statement. It gives up with flow.ErrTooLarge if their results take more than limit bytes.
func (f *postgresFunction) query(tx *db.Tx, args [][]value.Value, limit int) ([]flow.Matches, error) {
	defer f.env.Arena.Reset()
	failures := make([]error, len(args))
	given := db.NewRowSet(append([]pgwire.Type{db.IntType}, statement.TypesOf(f.Arguments)...)...)
	for tag, row := range args {
		tagged := append([]value.Value{value.Int(int64(tag))}, row...)
		failures[tag] = convertAll(&f.env, tagged[1:], f.toSent)
		if failures[tag] == nil {
			failures[tag] = given.TryAdd(tagged)
		}
	}
	// The server must be the first to give up, so that the connection stays and the slow call can be found.
	tx.Timeout = max(tx.Timeout, f.planned.Timeout+db.FirstTimeout)
	limits := [][]byte{strconv.AppendInt(nil, f.planned.Timeout.Milliseconds(), 10), []byte(postgresZone(f.env.Zone))}
	rows := make([][]value.Value, len(args))
	total := 0
	err := tx.Pipeline(func(fields [][]byte) {
		for _, field := range fields {
			total += budget.ValueBytes + len(field)
		}
		if total > limit {
			return
		}
		tag := db.IntType.Decode(fields[0]).Int()
		row, err := f.read(fields[1:])
		if err != nil {
			failures[tag] = err
		}
		rows[tag] = append(rows[tag], value.List(row))
	}, db.Request{SQL: limitCallSQL, Parameters: limits}, db.Request{SQL: f.sql, Parameters: pgwire.Arrays(given.Types, given.Take())})
	if err == nil && total > limit {
		err = flow.ErrTooLarge
	}
	if err != nil {
		return nil, err
	}
	outcomes := make([]python.Outcome, len(args))
	for tag := range outcomes {
		outcomes[tag] = f.outcome(rows[tag], failures[tag])
	}
	return asMatches(f.planned, outcomes), nil
}

func (f *postgresFunction) outcome(rows []value.Value, err error) python.Outcome {
	switch {
	case err != nil:
		return python.Outcome{Err: err}
	case f.IsTable:
		return python.Outcome{Value: value.List(rows)}
	case len(rows) != 1:
		return python.Outcome{Err: fmt.Errorf("it gave %d rows; declare it with RETURNS TABLE (...)", len(rows))}
	default:
		return python.Outcome{Value: rows[0].List()[0]}
	}
}

func (f *postgresFunction) read(fields [][]byte) ([]value.Value, error) {
	row := db.DecodeFields(nil, f.Results, fields)
	for i, result := range f.Results {
		t := result.Type.Value
		if fields[i] != nil && !holds(t, row[i]) {
			return nil, fmt.Errorf("it returned a value that doesn't fit %s", t)
		}
		if fields[i] != nil && (t.IsTimestamp() || t.Kind == value.KindTime) {
			row[i] = value.Int(value.Truncate(row[i].Int(), t.Precision))
		}
		row[i] = value.Clone(t, row[i])
	}
	return row, nil
}

// postgresZone names a zone for Postgres, which counts the offset in a name such as GMT+08:00 westwards.
func postgresZone(zone *time.Location) string {
	if !strings.HasPrefix(zone.String(), "GMT") {
		return zone.String()
	}
	return strings.NewReplacer("+", "-", "-", "+").Replace(zone.String())
}
