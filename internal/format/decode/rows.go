package decode

import (
	"fmt"
	"slices"

	"pgweir/internal/sql/value"
)

// The limits on one message, which bound what a small one can unfold into.
const (
	maxDepth  = 1000    // objects and arrays inside each other
	maxRows   = 100_000 // rows
	maxValues = 1 << 20 // values in those rows, nested ones included
)

var (
	errTooDeep       = malformed("the message is nested more than %d levels deep", maxDepth)
	errTooManyRows   = malformed("the message holds more than %d rows", maxRows)
	errTooManyValues = malformed("the message holds more than %d values", maxValues)
)

func malformed(format string, args ...any) error {
	return &Malformed{Reason: fmt.Sprintf(format, args...)}
}

// Add appends a row of NULLs and returns it. The slice is good until the next Add.
func (r *Rows) Add(weight int8) []value.Value {
	from := len(r.Values)
	r.Values = slices.Grow(r.Values, r.Width)[:from+r.Width]
	r.Weights = append(r.Weights, weight)
	clear(r.Values[from:])
	return r.Values[from:]
}

// Row returns the i-th row.
func (r *Rows) Row(i int) []value.Value { return r.Values[i*r.Width : (i+1)*r.Width : (i+1)*r.Width] }

// Len returns the number of rows.
func (r *Rows) Len() int { return len(r.Weights) }

// Reset drops every row. The Arena is left to its owner.
func (r *Rows) Reset() {
	r.Values = r.Values[:0]
	r.Weights = r.Weights[:0]
	r.Faults = r.Faults[:0]
}

// cut keeps the first n rows and their faults.
func (r *Rows) cut(n int) {
	r.Values = r.Values[:n*r.Width]
	r.Weights = r.Weights[:n]
	r.Faults = r.Faults[:r.faultsBefore(n)]
}

func (r *Rows) faultsBefore(row int) int {
	n := len(r.Faults)
	for n > 0 && r.Faults[n-1].Row >= row {
		n--
	}
	return n
}

// sortFaults restores the order of the faults of the rows from first on.
func (r *Rows) sortFaults(first int) {
	slices.SortStableFunc(r.Faults[r.faultsBefore(first):], func(a, b Fault) int { return a.Row - b.Row })
}

// fault marks a column of the newest row.
func (r *Rows) fault(column int, err error) {
	r.Faults = append(r.Faults, Fault{Row: r.Len() - 1, Column: column, Err: err})
}

// checkRoom fails if a message whose rows begin at first may not add another.
func (r *Rows) checkRoom(first int) error {
	switch n := r.Len() - first + 1; {
	case n > maxRows:
		return errTooManyRows
	case n*r.Width > maxValues:
		return errTooManyValues
	}
	return nil
}
