package encode

import (
	"context"
	"math"
	"slices"

	"pgweir/internal/format/decode"
	"pgweir/internal/sql/value"
)

// rawWriter writes one value as the whole message.
type rawWriter struct {
	decode.RawOptions
	field value.Field
}

func (w *rawWriter) write(_ context.Context, dst []byte, fields []value.Value) ([]byte, error) {
	v := fields[0]
	t := w.field.Type
	bits := uint64(v.Int()) // also a DOUBLE's
	switch {
	case v.IsNull():
		return nil, nil
	case t.Kind == value.KindString && w.Charset != nil:
		text, err := w.Charset.NewEncoder().String(v.Text())
		if err != nil {
			return nil, unwritable("%s is %s, which the 'raw.charset' can't spell", w.field.Name, value.Describe(t, v))
		}
		return append(dst, text...), nil
	case t.IsText():
		return append(dst, v.Text()...), nil
	case t.Kind == value.KindFloat:
		bits = uint64(math.Float32bits(float32(v.Float())))
	}
	start := len(dst)
	for i := range decode.RawSize(t.Kind) {
		dst = append(dst, byte(bits>>(8*i)))
	}
	if !w.LittleEndian {
		slices.Reverse(dst[start:])
	}
	return dst, nil
}
