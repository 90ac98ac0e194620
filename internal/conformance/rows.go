package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
)

// tolerance lets floating-point numbers differ after their tenth digit: sums depend on their order.
const tolerance = 1e-10

// Row holds one JSON value for each column, in the sink's order. Integers and finite floating-point
// numbers are numbers, the latter always with a point or an exponent. Decimals (at their full scale),
// dates, times and timestamps (TIMESTAMP_LTZ in UTC) are strings.
type Row []json.RawMessage

func (r Row) String() string {
	text, _ := json.Marshal([]json.RawMessage(r)) // the values are valid JSON
	return string(text)
}

// ReadRows reads a file of one JSON array a line.
func ReadRows(path string) ([]Row, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var rows []Row
	for decoder := json.NewDecoder(bytes.NewReader(content)); decoder.More(); {
		var row Row
		if err := decoder.Decode(&row); err != nil {
			return nil, fmt.Errorf("%s: row %d: %w", path, len(rows)+1, err)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// Compare returns an error that lists the missing and the unexpected rows, or nil if want and got
// hold the same rows, equally often, in any order.
func Compare(want, got []Row) error {
	var report strings.Builder
	unmatched := slices.Clone(got)
	for _, row := range want {
		i := slices.IndexFunc(unmatched, func(other Row) bool { return slices.EqualFunc(row, other, same) })
		if i < 0 {
			fmt.Fprintf(&report, "\n  missing    %s", row)
			continue
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	for _, row := range unmatched {
		fmt.Fprintf(&report, "\n  unexpected %s", row)
	}
	if report.Len() == 0 {
		return nil
	}
	return fmt.Errorf("want %d rows, got %d:%s", len(want), len(got), &report)
}

func same(want, got json.RawMessage) bool {
	if bytes.Equal(want, got) {
		return true
	}
	if a, b, ok := decodeBoth[string](want, got); ok {
		return a == b
	}
	if a, b, ok := decodeBoth[Row](want, got); ok {
		return slices.EqualFunc(a, b, same)
	}
	a, b, ok := decodeBoth[float64](want, got)
	return ok && bytes.ContainsAny(want, ".eE") && math.Abs(a-b) <= tolerance*math.Abs(a)
}

func decodeBoth[T any](x, y json.RawMessage) (a, b T, ok bool) {
	var first, second *T // null leaves a pointer nil, where it would leave a value zero
	if json.Unmarshal(x, &first) != nil || json.Unmarshal(y, &second) != nil || first == nil || second == nil {
		return a, b, false
	}
	return *first, *second, true
}
