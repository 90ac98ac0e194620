package encode

import (
	"context"
	"time"

	"pgweir/internal/sql/value"
)

// How a printed row begins if it is added, and if it is taken back.
const (
	printedInsertion = "+I"
	printedDeletion  = "-D"
)

// NewPrinter returns an encoder whose values are the lines of Flink's print connector, such as +I[1, a].
func NewPrinter(columns []value.Field, zone *time.Location) *Encoder {
	p := &part{declared: columns, fields: make([]value.Value, len(columns)), writer: &printWriter{columns, zone}}
	for i := range columns {
		p.columns = append(p.columns, i)
	}
	return &Encoder{value: p}
}

type printWriter struct {
	columns []value.Field
	zone    *time.Location
}

func (w *printWriter) write(_ context.Context, dst []byte, fields []value.Value) ([]byte, error) {
	dst = append(dst, printedInsertion+"["...)
	for i, v := range fields {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if v.IsNull() {
			dst = append(dst, "null"...)
		} else {
			dst = value.AppendText(dst, w.columns[i].Type, v, w.zone)
		}
	}
	return append(dst, ']'), nil
}

func (*printWriter) retraction(dst, written []byte) []byte {
	return append(append(dst, printedDeletion...), written[len(printedInsertion):]...)
}
