package decode

import (
	"context"
	"fmt"
	"math"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"pgweir/internal/sql/value"
)

// RawOptions are the options of the raw format.
type RawOptions struct {
	LittleEndian bool
	Charset      encoding.Encoding // nil for UTF-8
}

// RawSize returns how many bytes the raw format takes for a kind, or 0 if that is not fixed.
func RawSize(kind value.Kind) int {
	switch kind {
	case value.KindBoolean, value.KindTinyInt:
		return 1
	case value.KindSmallInt:
		return 2
	case value.KindInt, value.KindFloat:
		return 4
	case value.KindBigInt, value.KindDouble:
		return 8
	}
	return 0
}

func (p *Part) configureRaw(o *options) {
	p.Raw.LittleEndian = o.choice("endianness", "big-endian", "little-endian") == "little-endian"
	if key, name, found := o.lookup("charset"); found && !strings.EqualFold(name, "utf8") {
		charset, err := ianaindex.IANA.Encoding(name)
		if err != nil || charset == nil {
			o.fail(key, "'%s' is '%s', which is no known character set; examples are 'UTF-8' and 'ISO-8859-1'", key, name)
		} else if charset != unicode.UTF8 {
			p.Raw.Charset = charset
		}
	}
	if len(p.Fields) != 1 {
		o.fail(p.Option, "the format 'raw' holds exactly one physical column, not %d", len(p.Fields))
	}
	p.checkTypes(o, func(t value.Type, _ int) bool { return t.IsText() || RawSize(t.Kind) > 0 })
}

func (r RawOptions) describe() string {
	text := "big-endian"
	if r.LittleEndian {
		text = "little-endian"
	}
	if r.Charset != nil {
		name, _ := ianaindex.IANA.Name(r.Charset) // the index has what it gave
		text += ", " + name
	}
	return text
}

// rawReader reads a whole message as one value.
type rawReader struct {
	littleEndian bool
	charset      *encoding.Decoder
	targets      []target // none or one
}

func newRaw(p *Part, targets []target) *rawReader {
	r := &rawReader{littleEndian: p.Raw.LittleEndian, targets: targets}
	if p.Raw.Charset != nil {
		r.charset = p.Raw.Charset.NewDecoder()
	}
	return r
}

func (r *rawReader) decode(_ context.Context, message []byte, out *Rows) (err error) {
	row := out.Add(1)
	for i := range r.targets {
		t := &r.targets[i]
		row[t.place], err = r.convert(t, message)
		if err != nil {
			out.fault(t.place, err)
		}
	}
	return nil
}

func (r *rawReader) convert(t *target, message []byte) (value.Value, error) {
	if t.Kind == value.KindString && r.charset != nil {
		text, err := r.charset.Bytes(message)
		if err != nil {
			return value.Null, t.refuseText(asString(message))
		}
		message = text
	}
	if t.IsText() {
		return t.fromText(asString(message))
	}
	size := RawSize(t.Kind)
	if len(message) != size {
		return value.Null, fmt.Errorf("%w: the format 'raw' takes %d bytes for it, not %d", t.refuseText(asString(message)), size, len(message))
	}
	var bits uint64
	for i := range size {
		if r.littleEndian {
			i = size - 1 - i
		}
		bits = bits<<8 | uint64(message[i])
	}
	switch t.Kind {
	case value.KindBoolean:
		return value.Bool(bits != 0), nil
	case value.KindFloat:
		return value.Float(float64(math.Float32frombits(uint32(bits)))), nil
	case value.KindDouble:
		return value.Float(math.Float64frombits(bits)), nil
	}
	unused := 64 - 8*size
	return value.Int(int64(bits) << unused >> unused), nil
}
