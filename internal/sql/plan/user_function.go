package plan

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"pgweir/internal/python"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

const defaultFunctionTimeout = 30 * time.Second

// Function is a user's function, with the types that some call gives it.
type Function struct {
	python.Function
	IsTable bool

	Script *python.Script // has the function; or else it is in Postgres:
	URL    string         // postgres://, with the login
	Stored TableName      // its schema and name there
}

// userFunctions holds the functions that a job declares, and those that it calls.
type userFunctions struct {
	declared map[string]*syntax.CreateFunction // by name, in upper case
	called   []*Function
	timeout  time.Duration
}

func (p *planner) declareFunction(f *syntax.CreateFunction) error {
	name := f.Name.Last()
	key := strings.ToUpper(name.Text)
	if !f.System && (slices.Contains(expr.Names(), key) || aggregate.Exists(key)) {
		p.note("%s: %s stays the built-in function, as in Flink; give yours another name, or declare it as a SYSTEM function", name.Place(), key)
		return nil
	}
	if old := p.functions.declared[key]; old != nil {
		if f.IfNotExists {
			return nil
		}
		return name.Errorf("function %s is declared twice; a function holds for the whole job, so remove or rename one", name.Text)
	}
	if p.functions.declared == nil {
		p.functions.declared = map[string]*syntax.CreateFunction{}
	}
	p.functions.declared[key] = f
	if f.Language == syntax.Postgres {
		return checkPostgresFunction(f)
	}
	return nil
}

func checkPostgresFunction(f *syntax.CreateFunction) error {
	results := []value.Field{{Type: f.Result}}
	if f.IsTable {
		results = f.Result.Fields
	}
	if slices.ContainsFunc(results, func(result value.Field) bool { return result.Type.IsNested() }) {
		return f.Name.Last().Errorf("a Postgres function can't give a ROW, an ARRAY or a MAP; declare a STRING, or RETURNS TABLE (...)")
	}
	return nil
}

// userCall binds a call of a function that the job has declared. That of a table function gives an ARRAY of its rows.
func (s *scope) userCall(e *syntax.Expr, f *syntax.CreateFunction) (*expr.Expr, error) {
	name := f.Name.Last().Text
	if e.Distinct || e.Filter != nil || e.Over != nil {
		return nil, e.Errorf("DISTINCT, FILTER and OVER are for aggregates, which %s is not", name)
	}
	if f.IsTable && s.clause != lateralTableClause {
		return nil, e.Errorf("%s gives rows; put it in FROM, as in FROM events, LATERAL TABLE(%[1]s(...))", name)
	}
	args, err := tryEach(e.Args, s.bind)
	if err != nil {
		return nil, err
	}
	if f.Parameters != nil && len(args) != len(f.Parameters) {
		return nil, e.Errorf("%s takes %d arguments, not %d", name, len(f.Parameters), len(args))
	}
	for i, parameter := range f.Parameters {
		given := args[i].Type
		args[i], err = expr.Assign(args[i], parameter)
		if err != nil {
			return nil, e.Args[i].Errorf("%s takes %s here, not %s; CAST it", name, parameter, given)
		}
	}
	result := f.Result
	if f.IsTable {
		result = value.ArrayType(result)
	}
	return expr.UserCall(strings.ToLower(name), result, f.Volatile, args...), s.spendType(result)
}

// functionOf returns what a bound call calls.
func (p *planner) functionOf(call *expr.Expr) (*Function, error) {
	declared := p.functions.declared[strings.ToUpper(call.UserFunction())]
	f := &Function{IsTable: declared.IsTable, Function: python.Function{
		Name:       declared.Name.Last().Text,
		Parameters: each(call.Args, func(arg *expr.Expr) value.Type { return arg.Type }),
		Result:     call.Type,
		Timeout:    p.functions.timeout,
	}}
	for _, known := range p.functions.called {
		if reflect.DeepEqual(known.Function, f.Function) {
			return known, nil
		}
	}
	p.functions.called = append(p.functions.called, f)
	p.job.Functions = p.functions.called
	if declared.Language == syntax.Python {
		f.Script = p.options.scripts[declared.Body.Text]
		if f.Script == nil {
			return nil, declared.Body.Errorf("%s is a Python function, and runs only in the script that declares it; give pgweir that .py file", f.Name)
		}
		return f, nil
	}
	f.URL = p.job.Postgres
	var ok bool
	f.Stored, ok = parseTableName(declared.Body.Text)
	if !ok {
		return nil, declared.Body.Errorf("expected the name of a function in Postgres, such as 'public.st_distance'")
	}
	return f, nil
}

// callsUserFunction reports whether any of some expressions does.
func callsUserFunction(list ...*expr.Expr) bool {
	return slices.ContainsFunc(list, func(e *expr.Expr) bool { return e != nil && contains(e, (*expr.Expr).IsUserCall) })
}

// refuseUserCall is for an expression that is evaluated outside any flow, and so one row at a time.
func refuseUserCall(e *expr.Expr, pos syntax.Pos, place, remedy string) error {
	if callsUserFunction(e) {
		return pos.Errorf("a user's function can't be called in %s; %s", place, remedy)
	}
	return nil
}
