// Package forward passes rows on as they come, and keeps nothing.
//
// It stands where an INSERT has rows straight from a source beside rows from other operators. A
// row that the sink refuses is then a refused row. As a dead letter its record would be
// replayed into those other operators too, which have counted it.
package forward

import (
	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Spec emits the Values of its input. It is weighted.
type Spec struct{}

// Kind implements operator.Spec.
func (Spec) Kind(*operator.Shape) string { return "UNION ALL" }

// Columns implements operator.Spec.
func (Spec) Columns(shape *operator.Shape) []value.Field { return shape.Values }

// New implements operator.Spec.
func (Spec) New(env *operator.Env) operator.Operator { return &forward{Env: env} }

type forward struct {
	*operator.Env
	operator.Exact
}

func (*forward) Tables() []*operator.Table { return nil }

func (f *forward) NewBuffer() operator.Buffer { return &buffer{columns: f.Values} }

func (f *forward) Apply(changes operator.Buffer, _ *operator.Time) error {
	for _, row := range changes.(*buffer).rows {
		f.Out.Add(operator.NoTime, row.weight, row.values)
		if err := f.Out.Pause(); err != nil {
			return err
		}
	}
	return nil
}

func (*forward) Expire(operator.Horizon) (operator.Expiry, error) { return operator.Expiry{}, nil }

func (*forward) Feeding([]windows.Span) ([]windows.Span, error) { return nil, nil }

type buffer struct {
	columns []value.Field
	rows    []weightedRow
	bytes   int
}

type weightedRow struct {
	values []value.Value
	weight int64
}

func (b *buffer) Add(chunk *operator.Chunk) {
	const rowBytes = 64 // in a slice that grows
	for i, change := range chunk.Changes {
		if change.Weight == 0 {
			continue
		}
		values := make([]value.Value, len(b.columns))
		for j, v := range chunk.Row(i)[1:] {
			values[j] = value.Clone(b.columns[j].Type, v)
			b.bytes += value.Size(b.columns[j].Type, v)
		}
		b.rows = append(b.rows, weightedRow{values, change.Weight})
		b.bytes += rowBytes + budget.ValueBytes*len(values)
	}
}

func (b *buffer) Bytes() int { return b.bytes }

func (*buffer) Admitted(*windows.Lateness, int64) bool { return true }

func (b *buffer) Split(int64) (before, after int) { return len(b.rows), 0 }
