package aggregate

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/value"
)

func layoutOf(t *testing.T, function string, arg value.Type, retracts bool) (*Layout, value.Type) {
	t.Helper()
	result, err := ResultType(function, []value.Type{arg}, false)
	require.NoError(t, err)
	call := Call{Function: function, Name: "x", Args: []int{0}, Filter: NoFilter, Type: result}
	return NewLayout([]Call{call}, []value.Field{{Type: arg}}, retracts), result
}

func text(t *testing.T, layout *Layout, state *State, result value.Type) string {
	t.Helper()
	out := make([]value.Value, 1)
	if err := layout.Results(state, out); err != nil {
		return err.Error()
	}
	if out[0].IsNull() {
		return "NULL"
	}
	return string(value.AppendText(nil, result, out[0], time.UTC))
}

func floats(list ...float64) (values []value.Value) {
	for _, f := range list {
		values = append(values, value.Float(f))
	}
	return values
}

func ints(list ...int64) (values []value.Value) {
	for _, n := range list {
		values = append(values, value.Int(n))
	}
	return values
}

// Each case is folded in random parts that are stored, loaded and merged.
func TestResultsDoNotDependOnHowPartialsAreSplit(t *testing.T) {
	huge := value.Wide(value.Int128{Hi: 0x4b3b4ca85a86c47a})
	words := []value.Value{value.String("b"), value.Null, value.String("B"), value.String("a")}
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		function string
		arg      value.Type
		values   []value.Value
		want     string
	}{
		{"COUNT", value.StringType, words, "3"},
		{"SUM", value.IntType, []value.Value{value.Null}, "NULL"},
		{"SUM", value.BigIntType, ints(math.MaxInt64, math.MaxInt64, 2), "18446744073709551616"},
		{"SUM", value.DecimalType(38, 0), []value.Value{huge, huge, huge}, errOverflow.Error() + " (from x)"},
		{"AVG", value.IntType, ints(-7, 0), "-3"},
		{"AVG", value.DecimalType(8, 2), ints(100, 100, 0), "0.666667"},
		{"AVG", value.DoubleType, floats(1, 2), "1.5"},
		{"MIN", value.StringType, words, "B"},
		{"MAX", value.DoubleType, floats(1, math.NaN(), math.Inf(1)), "NaN"},
		{"MIN", value.DecimalType(8, 2), ints(5, -150), "-1.50"},
		{"FIRST_VALUE", value.StringType, words, "b"},
		{"LAST_VALUE", value.StringType, append(words[:3:3], value.Null), "B"},
		{"VAR_POP", value.IntType, ints(2, 4, 4, 9), "6"},
		{"STDDEV_SAMP", value.DoubleType, floats(5), "NULL"},
		{"STDDEV_POP", value.DoubleType, floats(0.1, 0.1, 0.1), "0.0"},
		{"VAR_SAMP", value.DoubleType, floats(1e12+1, 1e12+2, 1e12+3), "1.0"},
		{"VAR_POP", value.DecimalType(8, 2), ints(100, 200), "0.250000"},
	} {
		layout, result := layoutOf(t, c.function, c.arg, false)
		for range 20 {
			parts, total := []State{layout.NewState(), layout.NewState(), layout.NewState()}, layout.NewState()
			for _, i := range random.Perm(len(c.values)) {
				layout.Add(&parts[random.IntN(len(parts))], c.values[i:], &Event{Weight: 1, Time: int64(i / 2), Offset: int64(i)})
			}
			for _, part := range parts {
				loaded, columns := layout.NewState(), make([]value.Value, len(layout.Columns))
				layout.Store(&part, columns)
				layout.Load(&loaded, columns)
				layout.Merge(&total, &loaded)
			}
			require.Equal(t, c.want, text(t, layout, &total, result), "%s of %s", c.function, c.arg)
		}
	}
}

func TestWhatIsTakenBackLeavesNoTrace(t *testing.T) {
	for function, want := range map[string]string{"SUM": "3.0", "AVG": "1.5", "VAR_POP": "0.25"} {
		layout, result := layoutOf(t, function, value.DoubleType, true)
		state, passing := layout.NewState(), floats(1e9+0.5, math.NaN(), math.Inf(-1))
		for _, v := range append(floats(1, 2), passing...) {
			layout.Add(&state, []value.Value{v}, &Event{Weight: 1})
		}
		require.Equal(t, "NaN", text(t, layout, &state, result))
		for _, v := range passing {
			layout.Add(&state, []value.Value{v}, &Event{Weight: -1})
		}
		require.Equal(t, want, text(t, layout, &state, result), function)
	}
}

func TestArgumentsAreChecked(t *testing.T) {
	_, err := ResultType("SUM", []value.Type{value.StringType}, false)
	require.ErrorContains(t, err, "SUM can't take a value of type STRING")
	_, err = ResultType("MAX", []value.Type{value.IntType, value.IntType}, false)
	require.ErrorContains(t, err, "one argument")
}
