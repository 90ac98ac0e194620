package encode

import (
	"bytes"
	"context"
	"strconv"

	"pgweir/internal/format/decode"
	"pgweir/internal/sql/value"
)

// jsonWriter adds the format's options to value.AppendJSON.
type jsonWriter struct {
	decode.JSONOptions
	row value.Type
}

func (w *jsonWriter) write(_ context.Context, dst []byte, fields []value.Value) ([]byte, error) {
	return w.appendList(dst, w.row, fields)
}

func (w *jsonWriter) appendValue(dst []byte, t value.Type, v value.Value) ([]byte, error) {
	switch start := len(dst); {
	case v.IsNull():
	case t.IsNested():
		return w.appendList(dst, t, v.List())
	case t.Kind == value.KindDecimal:
		return appendDecimal(dst, t, v, !w.PlainDecimals), nil
	case t.IsTimestamp() && w.ISOTimestamps:
		dst = value.AppendJSON(dst, t, v)
		dst[start+len(`"2006-01-02`)] = 'T'
		return dst, nil
	}
	return value.AppendJSON(dst, t, v), nil
}

func (w *jsonWriter) appendList(dst []byte, t value.Type, items []value.Value) (_ []byte, err error) {
	brackets := "{}"
	if t.Kind == value.KindArray {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	start := len(dst)
	for i := 0; i < len(items); i++ {
		var key value.Value
		switch t.Kind {
		case value.KindRow:
			key = value.String(t.Fields[i].Name)
			if w.OmitNulls && items[i].IsNull() {
				continue
			}
		case value.KindMap:
			key = items[i]
			i++
			if key.IsNull() {
				switch w.NullKeys {
				case "DROP":
					continue
				case "FAIL":
					return nil, unwritable("a MAP has a NULL key, which JSON lacks; set 'json.map-null-key.mode' to 'DROP' or 'LITERAL'")
				}
				key = value.String(w.NullKey)
			}
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if !key.IsNull() {
			dst = append(value.AppendJSON(dst, value.StringType, key), ':')
		}
		dst, err = w.appendValue(dst, t.Item(i), items[i])
		if err != nil {
			return nil, err
		}
	}
	return append(dst, brackets[1]), nil
}

// appendDecimal appends a DECIMAL with all digits of its scale, or else as Flink
// does by default: BigDecimal's text without trailing zeros, so 100.00 is 1E+2.
func appendDecimal(dst []byte, t value.Type, v value.Value, scientific bool) []byte {
	if !scientific {
		return value.AppendText(dst, t, v, nil)
	}
	if v.Wide().Sign() == 0 {
		return append(dst, '0')
	}
	var buffer [value.MaxPrecision + 2]byte
	unscaled, negative := bytes.CutPrefix(value.AppendText(buffer[:0], value.BigIntType, v, nil), []byte("-"))
	digits := bytes.TrimRight(unscaled, "0")
	exponent := len(unscaled) - 1 - t.Scale
	if scale := len(digits) - 1 - exponent; scale >= 0 && exponent >= -6 {
		shortened, _ := v.Wide().Rescale(t.Scale, scale) // it drops only zeros
		return value.AppendText(dst, value.DecimalType(t.Precision, scale), value.Wide(shortened), nil)
	}
	if negative {
		dst = append(dst, '-')
	}
	dst = append(dst, digits[0])
	if len(digits) > 1 {
		dst = append(append(dst, '.'), digits[1:]...)
	}
	dst = append(dst, 'E')
	if exponent > 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, int64(exponent), 10)
}
