package plan

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

// bind resolves an expression's names and checks its types.
func (s *scope) bind(e *syntax.Expr) (*expr.Expr, error) {
	if err := s.spend(1); err != nil {
		return nil, err
	}
	switch e.Kind {
	case syntax.Reference:
		return s.reference(e)
	case syntax.Number:
		return number(e)
	case syntax.String:
		return s.stringLiteral(e)
	case syntax.Constant:
		return expr.Literal(e.Value, e.Type.Type), nil
	case syntax.Cast:
		return s.cast(e)
	default:
		return s.call(e)
	}
}

// condition binds an expression that must be a BOOLEAN.
func (s *scope) condition(e *syntax.Expr) (*expr.Expr, error) {
	bound, err := s.bind(e)
	switch {
	case err != nil:
		return nil, err
	case bound.Type.Kind == value.KindNull:
		return expr.Literal(value.Null, value.BooleanType), nil
	case bound.Type.Kind != value.KindBoolean:
		return nil, e.Errorf("%s needs a condition, but this is %s; compare it with something", s.clause, bound.Type)
	}
	return bound, nil
}

// interval binds a constant length of time, and returns it in microseconds.
func (s *scope) interval(e *syntax.Expr) (int64, error) {
	bound, err := s.bind(e)
	if err != nil {
		return 0, err
	}
	if bound.Type.Kind == value.KindMonths {
		return 0, e.Errorf("%s needs a fixed length, which months and years don't have; use days, or GROUP BY FLOOR(time TO MONTH)", s.clause)
	}
	if bound.Op != expr.OpLiteral || bound.Type.Kind != value.KindInterval || bound.Value.IsNull() {
		return 0, e.Errorf("%s needs a constant interval here, such as INTERVAL '5' SECOND", s.clause)
	}
	return bound.Value.Int(), nil
}

// number types a literal as Flink does: INT, BIGINT, an exact DECIMAL, or with an exponent DOUBLE.
func number(e *syntax.Expr) (*expr.Expr, error) {
	if n, err := strconv.ParseInt(e.Text, 10, 64); err == nil {
		if n < math.MinInt32 || n > math.MaxInt32 {
			return expr.Literal(value.Int(n), value.BigIntType), nil
		}
		return expr.Literal(value.Int(n), value.IntType), nil
	}
	if strings.ContainsAny(e.Text, "eE") {
		f, err := strconv.ParseFloat(e.Text, 64)
		if err != nil {
			return nil, e.Errorf("this number is too large for a DOUBLE")
		}
		return expr.Literal(value.Float(f), value.DoubleType), nil
	}
	whole, fraction, _ := strings.Cut(e.Text, ".")
	if precision := max(len(strings.TrimLeft(whole, "-0")), 1) + len(fraction); precision <= value.MaxPrecision {
		if v, ok := value.ParseDecimal(e.Text, precision, len(fraction)); ok {
			return expr.Literal(v, value.DecimalType(precision, len(fraction))), nil
		}
	}
	return nil, e.Errorf("this number has more than %d digits; write it with an exponent, as in 1.5E40", value.MaxPrecision)
}

func (s *scope) stringLiteral(e *syntax.Expr) (*expr.Expr, error) {
	text, err := s.env.Expand(e.Text, e.Pos)
	if err != nil {
		return nil, err
	}
	if text != e.Text {
		s.hide(text, e.Text)
	}
	return expr.Literal(value.String(text), value.StringType), nil
}

// hide keeps a string out of definitions, plans and errors. Two bytes of a hash
// show that it has changed, and not what it is.
func (p *planner) hide(text, standIn string) {
	if _, done := p.hidden[text]; !done && text != "" {
		sum := sha256.Sum256([]byte(text))
		p.hidden[text] = fmt.Sprintf("%s#%x", standIn, sum[:2])
	}
}

// hiddenAs returns what to print in place of a hidden literal, or "".
func (p *planner) hiddenAs(e *expr.Expr) string {
	if e.Op != expr.OpLiteral || !e.Type.IsText() {
		return ""
	}
	return p.hidden[e.Value.Text()]
}

// hideFolded hides a constant that was computed from a hidden one.
func (p *planner) hideFolded(result *expr.Expr, args ...*expr.Expr) {
	if result.Op == expr.OpLiteral && result.Type.IsText() && slices.ContainsFunc(args, func(arg *expr.Expr) bool { return p.hiddenAs(arg) != "" }) {
		p.hide(result.Value.Text(), "${...}")
	}
}

func (s *scope) cast(e *syntax.Expr) (*expr.Expr, error) {
	const longest = 1 << 20 // no message holds longer text
	arg, err := s.bind(e.Args[0])
	if err != nil {
		return nil, err
	}
	convert := expr.Cast
	if e.Text == "TRY_CAST" {
		convert = expr.TryCast
	}
	result, err := convert(arg, e.Type.Type)
	if err != nil {
		return nil, s.blame(e.Pos, err)
	}
	s.hideFolded(result, arg)
	length := expr.Literal(value.Int(int64(e.Type.Length)), value.IntType)
	switch {
	case e.Type.Length == 0 || e.Type.Length > longest:
		return result, nil
	case e.Type.Padded:
		return s.apply(e.Pos, "RPAD", result, length, expr.Literal(value.String(" "), value.StringType))
	default:
		return s.apply(e.Pos, "SUBSTRING", result, expr.Literal(value.Int(1), value.IntType), length)
	}
}

// otherAggregates are Flink's aggregate and ranking functions that pgweir lacks.
var otherAggregates = strings.Fields(`LISTAGG COLLECT ARRAY_AGG PERCENTILE APPROX_COUNT_DISTINCT RANK DENSE_RANK LEAD LAG NTILE CUME_DIST PERCENT_RANK`)

// foreignFunctions are habits from other dialects, with what does the same here.
var foreignFunctions = map[string]string{
	"DATE": "CAST(t AS DATE)", "DATE_TRUNC": "FLOOR(t TO HOUR)", "DATE_PART": "EXTRACT(HOUR FROM t)", "TO_CHAR": "DATE_FORMAT(t, pattern)",
	"DATEDIFF": "TIMESTAMPDIFF(DAY, earlier, later)", "ISNULL": "x IS NULL", "REGEXP_LIKE": "REGEXP(s, pattern)",
	"SPLIT_PART": "SPLIT_INDEX(s, separator, i), which counts from 0", "TO_JSON": "JSON_STRING(x)", "GET_JSON_OBJECT": "JSON_VALUE(json, path)",
	"COUNTIF": "COUNT(*) FILTER (WHERE ...)", "COUNT_IF": "COUNT(*) FILTER (WHERE ...)", "BOOL_OR": "MAX(x)", "BOOL_AND": "MIN(x)",
}

func (s *scope) call(e *syntax.Expr) (*expr.Expr, error) {
	family, edge, _ := strings.Cut(e.Text, "_")
	_, windowed := windowKinds[family]
	switch {
	case aggregate.Exists(e.Text):
		return s.aggregate(e)
	case slices.Contains(otherAggregates, e.Text):
		return nil, e.Errorf("%s is not supported; the aggregates are %s", e.Text, brief(aggregate.Names()))
	case e.Distinct || e.Filter != nil:
		return nil, e.Errorf("DISTINCT and FILTER are for aggregates, which %s is not%s", e.Text, suggest.Hint(e.Text, aggregate.Names()))
	case e.Text == "ROW_NUMBER":
		return s.rowNumber(e)
	case windowed && edge == "":
		return nil, e.Errorf("%s can't stand here; use it in FROM, or alone in GROUP BY and select %[1]s_START(...)", e.Text)
	case windowed && slices.Contains([]string{"START", "END", "ROWTIME", "PROCTIME"}, edge):
		return s.windowEdge(e, family, edge)
	}
	args, err := tryEach(e.Args, s.bind)
	if err != nil {
		return nil, err
	}
	return s.apply(e.Pos, e.Text, args...)
}

func (p *planner) apply(pos syntax.Pos, name string, args ...*expr.Expr) (*expr.Expr, error) {
	e, err := expr.Call(name, args...)
	if errors.Is(err, expr.ErrUnknownFunction) {
		hint := suggest.Hint(name, slices.Concat(expr.Names(), aggregate.Names()))
		if spelling, ok := foreignFunctions[name]; ok {
			hint = "; in Flink SQL, write " + spelling
		}
		return nil, pos.Errorf("unknown function %s%s", name, cmp.Or(hint, "; it is not one of the built-in functions in docs/functions.md, and user-defined functions are not supported"))
	}
	if err != nil {
		return nil, p.blame(pos, err)
	}
	p.hideFolded(e, args...)
	if e.Op == expr.OpLiteral {
		return e, cmp.Or(p.spendExpr(e, 0), p.spendType(e.Type))
	}
	return e, p.spendType(e.Type)
}

// blame places an error of the type checker, which may quote a string from the environment.
func (p *planner) blame(pos syntax.Pos, err error) error {
	message := err.Error()
	for text, shown := range p.hidden {
		for _, quote := range []string{`'`, `"`} {
			message = strings.ReplaceAll(message, quote+text+quote, quote+shown+quote)
		}
	}
	return pos.Errorf("%s", message)
}

// spendType counts a type's parts, which ROW(a, a) doubles in each of a chain of views.
func (p *planner) spendType(t value.Type) error {
	for _, field := range t.Fields {
		if err := p.spend(1); err != nil {
			return err
		}
		if err := p.spendType(field.Type); err != nil {
			return err
		}
	}
	return nil
}
