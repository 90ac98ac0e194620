package expr

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// binder builds expressions from SQL. With spread set it moves every constant
// that it can into the row, so that evaluation is tested as well as folding.
type binder struct {
	columns map[string]*Expr
	row     []value.Value
	spread  bool
}

func (b *binder) column(name string, t value.Type, v value.Value) *Expr {
	if b.columns == nil {
		b.columns = map[string]*Expr{}
	}
	b.columns[name] = Column(len(b.row), name, t)
	b.row = append(b.row, v)
	return b.columns[name]
}

func (b *binder) parse(sql string) (*Expr, error) {
	script, err := syntax.Parse(syntax.File{Name: "test", Text: []byte("INSERT INTO t SELECT " + sql + " FROM s")}, func(string) bool { return true })
	if err != nil {
		return nil, fmt.Errorf("parse: %w", err)
	}
	return b.bind(script.Statements[0].(*syntax.Insert).Query.Union[0].Select.Items[0].Expr)
}

func (b *binder) bind(e *syntax.Expr) (*Expr, error) {
	switch e.Kind {
	case syntax.Reference:
		if column := b.columns[e.Path.String()]; column != nil {
			return column, nil
		}
	case syntax.Number:
		return numberLiteral(e.Text), nil
	case syntax.String:
		return Literal(value.String(e.Text), value.StringType), nil
	case syntax.Constant:
		return Literal(e.Value, e.Type.Type), nil
	}
	args := make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		var err error
		if args[i], err = b.bind(arg); err != nil {
			return nil, err
		}
	}
	apply := func(args []*Expr) (*Expr, error) {
		if e.Kind == syntax.Cast {
			return cast(e.Text, args[0], e.Type.Type)
		}
		return Call(e.Text, args...)
	}
	result, err := apply(args)
	for i, arg := range args {
		if err == nil && b.spread && arg.isLiteral() {
			args[i] = b.column("c", arg.Type, arg.Value)
			if spread, err := apply(args); err == nil && spread.Type.Equal(result.Type) {
				result = spread
			} else {
				args[i] = arg
			}
		}
	}
	return result, err
}

func numberLiteral(s string) *Expr {
	if n, err := strconv.ParseInt(s, 10, 64); err == nil && value.IntFits(value.KindInt, n) {
		return Literal(value.Int(n), value.IntType)
	} else if err == nil {
		return Literal(value.Int(n), value.BigIntType)
	}
	t := value.DoubleType
	if digits, fraction, _ := strings.Cut(strings.TrimPrefix(s, "-"), "."); !strings.Contains(s, "E") {
		t = value.DecimalType(len(digits)+len(fraction), len(fraction))
	}
	v, _ := textParser(t)(nil, value.String(s))
	return Literal(v, t)
}

// check compares an expression with an outcome, as testdata/scalars.txt spells them.
func (b *binder) check(t *testing.T, sql, want string) {
	t.Helper()
	e, err := b.parse(sql)
	if reason, refused := strings.CutPrefix(want, "refused: "); refused {
		require.ErrorContains(t, err, reason)
		return
	}
	require.NoError(t, err)
	zone, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	v, err := Compile(e)(&Env{Zone: zone, Now: 1714564800123456}, b.row)
	if reason, fails := strings.CutPrefix(want, "fails: "); fails {
		require.ErrorContains(t, err, reason)
		return
	}
	require.NoError(t, err)
	got := string(value.AppendText(nil, e.Type, v, zone))
	if strings.Contains(want, " :: ") {
		got += " :: " + e.Type.String()
	}
	require.Equal(t, want, got)
}

func TestScalars(t *testing.T) {
	cases, err := os.ReadFile("testdata/scalars.txt")
	require.NoError(t, err)
	for line := range strings.Lines(string(cases)) {
		if sql, want, ok := strings.Cut(strings.TrimSpace(line), " => "); ok && line[0] != '#' {
			t.Run(sql, func(t *testing.T) {
				new(binder).check(t, sql, want)
				if !strings.HasPrefix(want, "refused: ") {
					(&binder{spread: true}).check(t, sql, want)
				}
			})
		}
	}
}

func TestWideSumsAreExactOrFail(t *testing.T) {
	var b binder
	wide := b.column("w", value.BigIntType, value.Wide(value.Int128{Hi: 1, Lo: 1}))
	for sql, want := range map[string]string{
		"w + 1": "18446744073709551618", "-w / 2": "-9223372036854775808", "w % 10": "7", "w * w": "fails: out of range",
		"w > 1.5 AND w <> 1 AND w NOT IN (1, 2)": "TRUE", "w * 0.5": "9223372036854775808.5", "ROUND(w, -1)": "18446744073709551620",
		"CAST(w AS INT)": "fails: out of range", "CAST(w AS DOUBLE)": "1.8446744073709552E19", "LEFT('ab', w)": "fails: out of range",
		"TO_TIMESTAMP_LTZ(w, 3)": "NULL", "TIMESTAMPADD(DAY, w, DATE '2024-01-01')": "fails: out of range", "ARRAY[1][w]": "NULL",
	} {
		t.Run(sql, func(t *testing.T) { b.check(t, sql, want) })
	}
	for _, c := range []struct {
		from *Expr
		to   value.Type
		want string
	}{
		{wide, value.DecimalType(20, 0), "18446744073709551617"},
		{wide, value.IntType, "fails: out of range"},
		{b.column("big", value.BigIntType, value.Int(1<<31)), value.IntType, `fails: "2147483648" is out of range for INT (from big)`},
		{b.column("huge", value.DoubleType, value.Float(1e300)), value.BigIntType, "fails: out of range"},
		{b.columns["huge"], value.FloatType, "fails: out of range"},
		{b.column("at", value.InstantType(3), value.Int(0)), value.TimestampType(0), "1969-12-31 19:00:00"},
	} {
		var err error
		b.columns["assigned"], err = Assign(c.from, c.to)
		require.NoError(t, err)
		b.check(t, "assigned", c.want)
	}
	_, err := Assign(wide, value.StringType)
	require.ErrorContains(t, err, "BIGINT can't be stored as STRING")
}

func ride() *binder {
	b := new(binder)
	b.column("ms", value.BigIntType, value.Int(1714564800123))
	b.column("n", value.IntType, value.Int(3))
	b.column("fare", value.DoubleType, value.Float(12.5))
	b.column("price", value.DecimalType(10, 2), value.Int(1250))
	b.column("s", value.StringType, value.String("2024-05-01 12:00:00"))
	b.column("ts", value.TimestampType(3), value.Int(1714564800123000))
	return b
}

// Jobs store these spellings, so a change here makes them all look edited.
func TestStringIsStable(t *testing.T) {
	for sql, want := range map[string]string{
		"(n+1)*-n > 2+3 and not s like 'a''%'":      "(((n + 1) * (-n)) > 5) AND (NOT (s LIKE 'a''%'))",
		"fare/2 between 1 and n":                    "(fare / 2.0E0) BETWEEN 1.0E0 AND CAST(n AS DOUBLE)",
		"case when n in (1,2) then substr(s,1) end": "CASE WHEN n IN (1, 2) THEN SUBSTRING(s, 1) ELSE NULL END",
		"ts - interval '1' minute is null":          "(ts - INTERVAL '60' SECOND) IS NULL",
		"ARRAY[1, 2][n]":                            "ARRAY(1, 2)[n]",
	} {
		e, err := ride().parse(sql)
		require.NoError(t, err)
		require.Equal(t, want, e.String())
	}
}

func TestRewriting(t *testing.T) {
	b := ride()
	must := func(e *Expr, err error) *Expr {
		require.NoError(t, err)
		return e
	}
	e := must(b.parse("MOD(n, 2) + n"))
	require.True(t, Equal(e, must(b.parse("n % 2 + n"))))
	require.False(t, Equal(e, must(b.parse("n % 3 + n"))))
	require.Equal(t, "8", e.Substitute(func(*Expr) *Expr { return numberLiteral("7") }).String())
	var ops []string
	e.Walk(func(e *Expr) { ops = append(ops, e.Op) })
	require.Equal(t, []string{"+", "%", OpColumn, OpLiteral, OpColumn}, ops)
	require.False(t, e.Volatile())
	require.True(t, must(b.parse("HOUR(NOW())")).Volatile())

	row := Literal(value.List([]value.Value{value.Int(4)}), value.RowType(value.Field{Name: "zone", Type: value.IntType}))
	require.Equal(t, "4", must(Call("FIELD", row, Literal(value.String("zone"), value.StringType))).String())
	_, err := Call("FIELD", row, Literal(value.String("zome"), value.StringType))
	require.ErrorContains(t, err, "did you mean zone?")
	_, err = Call("NOPE")
	require.ErrorIs(t, err, ErrUnknownFunction)
}

// Whatever a function accepts, it evaluates without a panic, to a value of its type.
func TestEveryFunctionSurvivesOddArguments(t *testing.T) {
	var b binder
	odd := []*Expr{Literal(value.Null, value.NullType)}
	for _, sql := range []string{
		"''", "'é'", "'DAY'", "'$'", "0", "-2147483648", "9223372036854775807", "0.5", "CAST('NaN' AS DOUBLE)", "1E308", "TRUE", "CAST(NULL AS STRING)",
		"DATE '0001-01-01'", "TIMESTAMP '9999-12-31 23:59:59'", "TIME '01:00:00'", "INTERVAL '1' DAY", "INTERVAL '1' YEAR", "ARRAY[1]", "MAP['', 1]",
	} {
		e, err := b.parse(sql)
		require.NoError(t, err)
		odd = append(odd, e)
	}
	var try func(name string, args []*Expr)
	try = func(name string, args []*Expr) {
		defer func() {
			if fault := recover(); fault != nil {
				t.Errorf("%s%v: %v", name, args, fault)
			}
		}()
		if e, err := Call(name, args...); err == nil {
			v, err := Compile(e)(&Env{Zone: time.FixedZone("", 3600)}, nil)
			if err == nil && (e.Type.IsTimestamp() && !value.InRange(v.Int()) || e.Type.IsInteger() && !value.IntFits(e.Type.Kind, v.Int()) ||
				e.Type.Kind == value.KindDecimal && !v.Wide().Fits(e.Type.Precision)) {
				t.Errorf("%s%v is out of range", name, args)
			}
		}
		// Only functions that name a third parameter are worth 8,000 more calls.
		if len(args) < 2 || len(args) == 2 && slices.ContainsFunc(declarations[name], func(d declaration) bool {
			return strings.Count(d.signature.usage, ", ") >= 2
		}) {
			for _, arg := range odd {
				try(name, append(slices.Clone(args), arg))
			}
		}
	}
	for _, name := range Names() {
		try(name, nil)
	}
}

func TestEveryNameIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/functions.md")
	require.NoError(t, err)
	text := strings.ReplaceAll(string(page), `\|`, "|")
	for _, name := range Names() {
		if !strings.Contains(text, "`"+name+"`") && !strings.Contains(text, "`"+name+"(") {
			t.Errorf("docs/functions.md lacks %s", name)
		}
	}
}

var everyday = []string{
	"TO_TIMESTAMP_LTZ(ms, 3)", "TO_TIMESTAMP(s, 'yyyy-MM-dd HH:mm:ss')", "n > 2", "n + 1", "fare * 1.1", "fare > 0 AND n IN (1, 3)",
	"price * 1.08", "ROUND(fare, 2)", "ts - INTERVAL '5' SECOND", "UPPER(s) || CAST(n AS STRING)", "s LIKE '%12:%'",
	"SUBSTRING(s, 1, 10)", "DATE_FORMAT(ts, 'yyyy-MM-dd HH')", "TO_TIMESTAMP(s, 'yyyy-dd-MM HH:mm:ss')",
}

func evaluator(tb testing.TB, sql string) func() {
	tb.Helper()
	b, env := ride(), &Env{Zone: time.UTC}
	e, err := b.parse(sql)
	require.NoError(tb, err)
	eval := Compile(e)
	return func() {
		if v, err := eval(env, b.row); err != nil || v.IsNull() {
			tb.Fatal(sql, err)
		}
		env.Arena.Reset()
	}
}

func TestEverydayExpressionsDoNotAllocate(t *testing.T) {
	for _, sql := range everyday {
		require.Zero(t, testing.AllocsPerRun(10, evaluator(t, sql)), sql)
	}
}

func BenchmarkEval(b *testing.B) {
	for _, sql := range everyday {
		b.Run(sql, func(b *testing.B) {
			for run := evaluator(b, sql); b.Loop(); {
				run()
			}
		})
	}
}
