package operatortest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// NotedRow is an input row of ListCalls. An empty note stands for NULL.
type NotedRow struct {
	Time, Amount int64
	Note         string
}

// ListValues are the input values that ListCalls expect.
var ListValues = []value.Field{
	{Name: "amount", Type: value.BigIntType}, {Name: "note", Type: value.StringType}, {Name: "number", Type: value.DoubleType},
}

// Values returns the row's ListValues.
func (r NotedRow) Values() []value.Value {
	note := value.Null
	if r.Note != "" {
		note = value.String(r.Note)
	}
	return []value.Value{value.Int(r.Amount), note, value.Float(float64(r.Amount))}
}

// ListCalls returns a call of each kind of list and percentile.
func ListCalls() []aggregate.Call {
	const amount, note, number = 0, 1, 2
	quartiles := aggregate.Options{Percentages: []float64{0.25, 0.75, 1}}
	calls := []aggregate.Call{
		{Function: "LISTAGG", Args: []int{note}, Type: value.StringType, Options: aggregate.Options{Separator: "+"}},
		{Function: "ARRAY_AGG", Args: []int{amount}, Type: value.ArrayType(value.BigIntType), Distinct: true},
		{Function: "COLLECT", Args: []int{amount}, Type: value.MultisetType(value.BigIntType)},
		{Function: "PERCENTILE", Args: []int{number}, Type: value.ArrayType(value.DoubleType), Options: quartiles},
		{Function: "PERCENTILE", Args: []int{number}, Type: value.ArrayType(value.DoubleType), Options: quartiles, Distinct: true},
		{Function: "PERCENTILE", Args: []int{number}, Type: value.DoubleType, Options: aggregate.Options{Percentages: []float64{0.75}}},
	}
	for i := range calls {
		calls[i].Name = strings.ToLower(calls[i].Function)
		calls[i].Filter = aggregate.NoFilter
	}
	return calls
}

// ListResults computes ListCalls plainly, and spells the results as Driver.Result does.
func ListResults(rows []NotedRow) string {
	rows = slices.Clone(rows)
	slices.SortFunc(rows, func(a, b NotedRow) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Note, b.Note)) })
	var notes, firsts, counted []string
	for _, row := range rows {
		if row.Note != "" {
			notes = append(notes, row.Note)
		}
	}
	slices.SortFunc(rows, func(a, b NotedRow) int { return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Amount, b.Amount)) })
	var amounts []int64
	counts := map[int64]int{}
	for _, row := range rows {
		if counts[row.Amount] == 0 {
			firsts = append(firsts, fmt.Sprint(row.Amount))
		}
		counts[row.Amount]++
		amounts = append(amounts, row.Amount)
	}
	slices.Sort(amounts)
	distinct := slices.Sorted(maps.Keys(counts))
	for _, amount := range distinct {
		counted = append(counted, fmt.Sprintf("%d=%d", amount, counts[amount]))
	}
	return fmt.Sprintf("%s|[%s]|{%s}|%s|%s|%s", cmp.Or(strings.Join(notes, "+"), "NULL"),
		strings.Join(firsts, ", "), strings.Join(counted, ", "), Quartiles(amounts), Quartiles(distinct), ThirdQuartile(amounts))
}

// Quartiles spells the first, third and fourth quartile of some sorted numbers.
func Quartiles(sorted []int64) string {
	var results []value.Value
	for _, share := range []float64{0.25, 0.75, 1} {
		results = append(results, percentile(sorted, share))
	}
	return string(value.AppendText(nil, value.ArrayType(value.DoubleType), value.List(results), nil))
}

// ThirdQuartile spells that quartile alone.
func ThirdQuartile(sorted []int64) string {
	return string(value.AppendText(nil, value.DoubleType, percentile(sorted, 0.75), nil))
}

func percentile(sorted []int64, share float64) value.Value {
	whole, fraction := math.Modf(share * float64(len(sorted)-1))
	lower := sorted[int(whole)]
	higher := sorted[min(int(whole)+1, len(sorted)-1)]
	return value.Float(float64(lower) + fraction*float64(higher-lower))
}
