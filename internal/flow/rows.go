package flow

import (
	"pgweir/internal/budget"
	"pgweir/internal/sql/value"
)

// Rows is some rows, and for each the number of the input that it came from.
type Rows struct {
	Width  int
	Values []value.Value
	From   []int32
}

// Row returns the i-th row.
func (r *Rows) Row(i int) []value.Value { return r.Values[i*r.Width:][:r.Width] }

// Add appends a row made of the parts.
func (r *Rows) Add(from int32, parts ...[]value.Value) {
	for _, part := range parts {
		r.Values = append(r.Values, part...)
	}
	r.From = append(r.From, from)
}

// Bytes is about how much memory the rows take, without their text.
func (r *Rows) Bytes() int { return (len(r.Values) + len(r.From)) * budget.ValueBytes }

// clear removes all rows.
func (r *Rows) clear() {
	r.Values = r.Values[:0]
	r.From = r.From[:0]
}

// dropLast removes the last row.
func (r *Rows) dropLast() {
	r.Values = r.Values[:len(r.Values)-r.Width]
	r.From = r.From[:len(r.From)-1]
}
