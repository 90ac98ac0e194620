package plan

import (
	"cmp"
	"errors"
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
		return numberLiteral(e)
	case syntax.String:
		return s.stringLiteral(e)
	case syntax.Constant:
		return expr.Literal(e.Value, e.Type.Type), nil
	case syntax.Cast:
		return s.cast(e)
	case syntax.Subquery:
		return s.subquery(e)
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

// numberLiteral types a literal as Flink does: INT, BIGINT, an exact DECIMAL, or with an exponent DOUBLE.
func numberLiteral(e *syntax.Expr) (*expr.Expr, error) {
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
		return nil, s.typeError(e.Pos, err)
	}
	s.hideFolded(result, arg)
	length := expr.Literal(value.Int(int64(e.Type.Length)), value.IntType)
	switch {
	case e.Type.Length == 0 || e.Type.Length > longest:
		return result, nil
	case e.Type.Padded:
		return s.callFunction(e.Pos, "RPAD", result, length, expr.Literal(value.String(" "), value.StringType))
	default:
		return s.callFunction(e.Pos, "SUBSTRING", result, expr.Literal(value.Int(1), value.IntType), length)
	}
}

// otherAggregates are Flink's aggregate and ranking functions that pgweir lacks.
var otherAggregates = strings.Fields(`APPROX_COUNT_DISTINCT NTILE CUME_DIST PERCENT_RANK`)

// foreignFunctions are habits from other dialects, with what does the same here.
var foreignFunctions = map[string]string{
	"DATE": "CAST(t AS DATE)", "DATE_TRUNC": "FLOOR(t TO HOUR)", "DATE_PART": "EXTRACT(HOUR FROM t)", "TO_CHAR": "DATE_FORMAT(t, pattern)",
	"DATEDIFF": "TIMESTAMPDIFF(DAY, earlier, later)", "ISNULL": "x IS NULL", "REGEXP_LIKE": "REGEXP(s, pattern)",
	"SPLIT_PART": "SPLIT_INDEX(s, separator, i), which counts from 0", "TO_JSON": "JSON_STRING(x)", "GET_JSON_OBJECT": "JSON_VALUE(json, path)",
	"COUNTIF": "COUNT(*) FILTER (WHERE ...)", "COUNT_IF": "COUNT(*) FILTER (WHERE ...)", "BOOL_OR": "MAX(x)", "BOOL_AND": "MIN(x)",
}

func (s *scope) call(e *syntax.Expr) (*expr.Expr, error) {
	family, suffix, _ := strings.Cut(e.Text, "_")
	_, windowed := windowKinds[family]
	switch {
	case s.functions.declared[e.Text] != nil:
		return s.userCall(e, s.functions.declared[e.Text])
	case e.Over != nil || slices.Contains(rankingFunctions[:], e.Text) || e.Text == "LAG" || e.Text == "LEAD":
		return s.windowCall(e)
	case slices.Contains(groupingFunctions, e.Text):
		return s.grouping(e)
	case aggregate.Exists(e.Text):
		return s.aggregate(e)
	case slices.Contains(otherAggregates, e.Text):
		return nil, e.Errorf("%s is not supported; the aggregates are %s", e.Text, listNames(aggregate.Names()))
	case e.Distinct || e.Filter != nil:
		return nil, e.Errorf("DISTINCT and FILTER are for aggregates, which %s is not%s", e.Text, suggest.Hint(e.Text, aggregate.Names()))
	case windowed && suffix == "":
		return nil, e.Errorf("%s can't stand here; use it in FROM, or alone in GROUP BY and select %[1]s_START(...)", e.Text)
	case windowed && slices.Contains([]string{"START", "END", "ROWTIME", "PROCTIME"}, suffix):
		return s.legacyWindowColumn(e, family, suffix)
	}
	args, err := tryEach(e.Args, s.bind)
	if err != nil {
		return nil, err
	}
	return s.callFunction(e.Pos, e.Text, args...)
}

// callFunction makes a call of a scalar function or operator, and checks its arguments' types.
func (p *planner) callFunction(pos syntax.Pos, name string, args ...*expr.Expr) (*expr.Expr, error) {
	e, err := expr.Call(name, args...)
	if errors.Is(err, expr.ErrUnknownFunction) {
		hint := suggest.Hint(name, slices.Concat(expr.Names(), aggregate.Names()))
		if spelling, ok := foreignFunctions[name]; ok {
			hint = "; in Flink SQL, write " + spelling
		}
		return nil, pos.Errorf("unknown function %s%s", name, cmp.Or(hint, "; it is not one of the built-in functions in docs/functions.md, and no CREATE FUNCTION declares it"))
	}
	if err != nil {
		return nil, p.typeError(pos, err)
	}
	p.hideFolded(e, args...)
	if e.Op == expr.OpLiteral {
		return e, cmp.Or(p.spendExpr(e, 0), p.spendType(e.Type))
	}
	return e, p.spendType(e.Type)
}
