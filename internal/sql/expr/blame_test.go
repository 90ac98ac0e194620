package expr

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/value"
)

var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// Each function is given columns whose values all hold 7391, or the letter ж.
func TestErrorsQuoteEveryValueAndNameTheField(t *testing.T) {
	var b binder
	var columns []*Expr
	for _, sql := range []string{
		`'ж"7391'`, `'(ж7391\'`, "'$.ж7391'", "'b7391'", "2147391000", "9223372036854739100", "0", "7391.5", "7.391E307",
		"CAST('73910000000000000000000000000000000000' AS DECIMAL(38, 0))", "TIMESTAMP '7391-01-01 00:00:00'", "INTERVAL '7391' YEAR", "ARRAY[7391, 7391]",
	} {
		e, err := b.parse(sql)
		require.NoError(t, err)
		columns = append(columns, b.column("field", e.Type, e.Value))
	}
	failures := 0
	check := func(e *Expr, err error) {
		if err != nil {
			return // the arguments don't suit
		}
		if _, err := Compile(e)(&Env{Zone: time.UTC}, b.row); err != nil {
			failures++
			left := quotedText.ReplaceAllString(err.Error(), "")
			require.NotRegexp(t, `739|7\.39|ж|"`, left, err)
			require.Contains(t, left, "field", e)
		}
	}
	var try func(name string, args []*Expr)
	try = func(name string, args []*Expr) {
		check(Call(name, args...))
		takesThree := slices.ContainsFunc(declarations[name], func(d declaration) bool { return strings.Count(d.signature.usage, ", ") >= 2 })
		if len(args) < 2 || len(args) == 2 && takesThree {
			for _, column := range columns {
				try(name, append(slices.Clone(args), column))
			}
		}
	}
	for _, name := range Names() {
		try(name, nil)
	}
	for _, column := range columns {
		for _, to := range []value.Type{value.TinyIntType, value.DecimalType(3, 0), value.FloatType, value.BooleanType, value.DateType} {
			check(Cast(column, to))
			check(Assign(column, to))
		}
	}
	b.column("field", value.StringType, value.String(`{"ж":7391}`))
	check(b.parse("JSON_VALUE(field, 'strict $.a' ERROR ON ERROR)"))
	require.Greater(t, failures, 100)
}

func TestExplainNull(t *testing.T) {
	var b binder
	b.column("raw", value.StringType, value.String("01/05/2024"))
	b.column("absent", value.StringType, value.Null)
	b.column("ms", value.BigIntType, value.Int(1<<60))
	for sql, want := range map[string]string{
		"TO_TIMESTAMP(raw, 'yyyy-MM-dd')":         `the text "01/05/2024" does not fit the pattern 'yyyy-MM-dd' of TO_TIMESTAMP (from raw)`,
		"TO_TIMESTAMP(raw) + INTERVAL '1' SECOND": `the text "01/05/2024" does not fit the pattern 'yyyy-MM-dd HH:mm:ss' of TO_TIMESTAMP (from raw)`,
		"TO_TIMESTAMP(UPPER(absent))":             "field absent is missing or NULL",
		"TO_TIMESTAMP_LTZ(ms, 3)":                 `TO_TIMESTAMP_LTZ gives NULL for "1152921504606846976" (from ms)`,
	} {
		e, err := b.parse(sql)
		require.NoError(t, err)
		require.Equal(t, want, ExplainNull(e, &Env{Zone: time.UTC}, b.row))
	}
}
