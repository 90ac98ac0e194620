package plan

import (
	"fmt"
	"reflect"
	"slices"

	"pgweir/internal/operator/pattern"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
)

// An expression of DEFINE or MEASURES reads a match through parts such as A.price, LAST(B.price, 1)
// and SUM(B.qty). Each of those becomes a column, and the rest is bound as any expression is.

// patternReading is one such part. Its arguments are over the input's row.
type patternReading struct {
	aggregateCall
	variable, offset int
	name             string
}

const maxPatternOffset = 100

func (r *patternReading) same(other patternReading) bool {
	return r.function == other.function && r.variable == other.variable && r.offset == other.offset && len(r.args) == len(other.args) &&
		slices.EqualFunc(r.operands(), other.operands(), expr.Equal) && reflect.DeepEqual(r.options, other.options)
}

func (n *patternNode) readingColumns() []column {
	return each(n.readings, func(r patternReading) column { return column{name: r.name, typ: r.typ} })
}

// spell says which rows a reading is of, after the text of its call.
func (n *patternNode) spell(r *patternReading, call string) string {
	if r.variable != pattern.AllRows {
		call += " of " + n.variables[r.variable].Name
	}
	if r.offset > 0 {
		call += fmt.Sprintf(" at offset %d", r.offset)
	}
	return call
}

// replaceReadings returns an expression in which each reading is a reference to one of readingColumns.
func (n *patternNode) replaceReadings(p *planner, e *syntax.Expr) (_ *syntax.Expr, err error) {
	var reading patternReading
	switch isCall := e.Kind == syntax.Call; {
	case e.Kind == syntax.Subquery || e.Over != nil:
		return nil, e.Errorf("a subquery or OVER in MATCH_RECOGNIZE is not supported; compute it in a view")
	case isCall && (e.Text == "PREV" || e.Text == "NEXT"):
		return nil, e.Errorf("%s is not supported; LAST(A.price, 1) is the price in the row of A before its last, and LAST(price, 1) that in the row before this one", e.Text)
	case isCall && (e.Text == "CLASSIFIER" || e.Text == "MATCH_NUMBER"):
		return nil, e.Errorf("%s is not supported; COUNT(A.column) tells whether a variable has rows, and MATCH_ROWTIME() tells matches apart", e.Text)
	case isCall && e.Text == "MATCH_PROCTIME":
		return &syntax.Expr{Pos: e.Pos, Kind: syntax.Call, Text: "PROCTIME", Args: e.Args}, nil
	case isCall && e.Text == "MATCH_ROWTIME":
		reading, err = n.bindRowtime(e)
	case isCall && (e.Text == pattern.First || e.Text == pattern.Last):
		reading, err = n.bindNavigation(p, e)
	case isCall && aggregate.Exists(e.Text):
		reading, err = n.bindAggregateReading(p, e)
	case e.Kind == syntax.Reference && !n.isBareFunction(e):
		reading, err = n.bindNavigation(p, &syntax.Expr{Pos: e.Pos, Kind: syntax.Call, Text: pattern.Last, Args: []*syntax.Expr{e}})
	default:
		replaced := *e
		replaced.Args, err = tryEach(e.Args, func(arg *syntax.Expr) (*syntax.Expr, error) { return n.replaceReadings(p, arg) })
		return &replaced, err
	}
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(n.readings, reading.same)
	if at < 0 {
		if len(n.readings) == maxColumns/4 {
			return nil, e.Errorf("MEASURES and DEFINE can read at most %d different values of a match", maxColumns/4)
		}
		at = len(n.readings)
		n.readings = append(n.readings, n.named(p, reading))
	}
	return &syntax.Expr{Pos: e.Pos, Kind: syntax.Reference, Path: syntax.Path{{Pos: e.Pos, Text: n.readings[at].name}}}, nil
}

func (n *patternNode) isBareFunction(e *syntax.Expr) bool {
	return len(e.Path) == 1 && slices.Contains(bareFunctions, e.Text) && !slices.Contains(columnNames(n.columns), e.Path[0].Text)
}

// named gives a new reading a name that no other has.
func (n *patternNode) named(p *planner, reading patternReading) patternReading {
	base := n.spell(&reading, reading.function+"("+p.texts(reading.operands())+")")
	taken := columnNames(n.readingColumns())
	for number := 1; reading.name == "" || slices.Contains(taken, reading.name); number++ {
		reading.name = numbered(base, number)
	}
	return reading
}

func (n *patternNode) bindRowtime(e *syntax.Expr) (patternReading, error) {
	if n.timeAttribute(n.columns) != eventTime || len(e.Args) > 1 {
		return patternReading{}, e.Errorf("write MATCH_ROWTIME() in a pattern that is ordered by event time, and MATCH_PROCTIME() in any other")
	}
	call := aggregateCall{pos: e.Pos, function: pattern.Last, args: n.orderBy[:1], typ: n.orderBy[0].Type}
	return patternReading{aggregateCall: call, variable: pattern.AllRows}, nil
}

// bindNavigation binds FIRST or LAST.
func (n *patternNode) bindNavigation(p *planner, e *syntax.Expr) (reading patternReading, err error) {
	if len(e.Args) < 1 || len(e.Args) > 2 || e.Distinct || e.Filter != nil {
		return reading, e.Errorf("write %s(variable.column) or %[1]s(variable.column, offset)", e.Text)
	}
	s := p.scope(n.columns, e.Text)
	if len(e.Args) == 2 {
		offset, err := s.constantCount(e.Args[1], "the offset of "+e.Text)
		if err != nil {
			return reading, err
		}
		if offset > maxPatternOffset {
			return reading, e.Args[1].Errorf("the offset of %s can be at most %d", e.Text, maxPatternOffset)
		}
		reading.offset = int(offset)
	}
	var written *syntax.Expr
	written, reading.variable, err = n.unqualify(e.Args[0])
	if err != nil {
		return reading, err
	}
	argument, err := s.bind(written)
	if err != nil {
		return reading, err
	}
	reading.aggregateCall = aggregateCall{pos: e.Pos, function: e.Text, args: []*expr.Expr{argument}, typ: argument.Type}
	return reading, nil
}

func (n *patternNode) bindAggregateReading(p *planner, e *syntax.Expr) (reading patternReading, err error) {
	if e.Distinct && !isPick(e.Text) && !aggregate.IsHolistic(e.Text) {
		return reading, e.Errorf("DISTINCT in MATCH_RECOGNIZE is not supported for %s; CARDINALITY(ARRAY_AGG(DISTINCT ...)) counts a match's different values", e.Text)
	}
	var written *syntax.Expr
	written, reading.variable, err = n.unqualify(e)
	if err != nil {
		return reading, err
	}
	arguments := p.scope(n.columns, "another aggregate")
	reading.aggregateCall, err = arguments.bindAggregate(written, arguments)
	return reading, err
}

// unqualify returns an expression without the variable before its columns, and that variable.
func (n *patternNode) unqualify(whole *syntax.Expr) (*syntax.Expr, int, error) {
	var used []int
	var strip func(e *syntax.Expr) *syntax.Expr
	strip = func(e *syntax.Expr) *syntax.Expr {
		if e == nil {
			return nil
		}
		stripped := *e
		stripped.Args = each(e.Args, strip)
		stripped.Filter = strip(e.Filter)
		if e.Kind == syntax.Reference && !n.isBareFunction(e) {
			variable := slices.Index(n.variableNames(), e.Path[0].Text)
			if variable >= 0 && len(e.Path) > 1 {
				stripped.Path = e.Path[1:]
			} else {
				variable = pattern.AllRows
			}
			used = append(used, variable)
		}
		return &stripped
	}
	stripped := strip(whole)
	switch used = slices.Compact(used); len(used) {
	case 0:
		return stripped, pattern.AllRows, nil
	case 1:
		return stripped, used[0], nil
	default:
		return nil, 0, whole.Errorf("the columns in one FIRST, LAST or aggregate must all be of one variable, or all of none")
	}
}
