package aggregate

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/value"
)

func TestAnOverflowedSumComesBackWhenItsCauseIsTakenBack(t *testing.T) {
	decimal := value.DecimalType(value.MaxPrecision, 2)
	call := Call{Function: "SUM", Name: "sum", Args: []int{0}, Filter: NoFilter, Type: decimal}
	layout := NewExactLayout([]Call{call}, []value.Field{{Type: decimal}})
	huge, _ := value.ParseDecimal(strings.Repeat("9", 36), decimal.Precision, decimal.Scale)
	random := rand.New(rand.NewPCG(1, 2))
	columns, result := make([]value.Value, len(layout.Columns)), make([]value.Value, 1)

	total := layout.NewState()
	layout.Add(&total, []value.Value{value.Int(-7)}, &Event{Weight: 1})
	var held int64
	for range 500 {
		change := layout.NewState()
		for wanted := random.Int64N(13) - 6; held != wanted; {
			weight := min(max(wanted-held, -1), 1)
			layout.Add(&change, []value.Value{huge}, &Event{Weight: weight})
			layout.Add(&change, []value.Value{value.Int(0)}, &Event{Weight: -weight}) // so that the group keeps one row
			held += weight
		}
		layout.Store(&total, columns)
		total = layout.NewState()
		layout.Load(&total, columns)
		layout.Merge(&total, &change)
		err := layout.Results(&total, result)
		require.Equal(t, held < -1 || held > 1, err != nil, "with %d huge values", held)
		if held == 0 {
			require.Equal(t, value.Int128Of(-7), result[0].Wide())
		}
	}
}
