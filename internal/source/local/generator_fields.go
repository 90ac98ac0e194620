package local

import (
	"encoding/base64"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"pgweir/internal/sql/option"
	"pgweir/internal/sql/value"
)

// maxGenerated bounds the characters and items of one generated column.
const maxGenerated = 1 << 20

// moment is what a row is generated from.
type moment struct {
	offset int64
	now    time.Time
}

// valueWriter appends a generated value as JSON.
type valueWriter func(dst []byte, at moment) []byte

// fieldOptions turns the options fields.NAME.* into writers. A path is the start of such a key.
type fieldOptions struct {
	*option.Set
	zone             *time.Location
	known            []string // the keys that were asked for
	shortestSequence int64
	repeats          int64 // how often the value in hand is repeated by the arrays and maps around it, less one
}

func (o *fieldOptions) key(path, name string) string {
	key := path + "." + name
	o.known = append(o.known, key)
	return key
}

func (o *fieldOptions) integer(key string, otherwise int64, kind value.Kind) int64 {
	if !o.Has(key) {
		return otherwise
	}
	n, err := strconv.ParseInt(strings.TrimSpace(o.Text(key)), 10, 64)
	if err != nil || !value.IntFits(kind, n) {
		o.Fail(key, "'%s' takes a whole number that fits a %s", key, kind)
	}
	return n
}

func (o *fieldOptions) number(key string, otherwise float64) float64 {
	if !o.Has(key) {
		return otherwise
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(o.Text(key)), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		o.Fail(key, "'%s' takes a number", key)
	}
	return n
}

func (o *fieldOptions) length(path string, otherwise int64) int {
	key := o.key(path, "length")
	length := o.Count(key, otherwise)
	if length < 1 || length > maxGenerated/(o.repeats+1) {
		o.Fail(key, "'%s' is at least 1, and a generated value holds at most %d characters or items", key, maxGenerated)
		return 1
	}
	return int(length)
}

func (o *fieldOptions) writer(path string, t value.Type) valueWriter {
	if o.Choice(o.key(path, "kind"), "random", "sequence") == "sequence" {
		return o.sequenceWriter(path, t)
	}
	write := o.randomWriter(path, t)
	key := o.key(path, "null-rate")
	nullRate := o.number(key, 0)
	if nullRate < 0 || nullRate > 1 {
		o.Fail(key, "'%s' takes a share from 0 to 1", key)
	}
	return func(dst []byte, at moment) []byte {
		if nullRate > 0 && rand.Float64() < nullRate {
			return append(dst, "null"...)
		}
		return write(dst, at)
	}
}

// sequenceWriter writes its numbers as strings, which every type of a sequence can read.
func (o *fieldOptions) sequenceWriter(path string, t value.Type) valueWriter {
	if !t.IsNumeric() && t.Kind != value.KindString {
		o.Fail(path+".kind", "a sequence is of numbers or strings, not of %s", t)
	}
	kind := value.KindBigInt
	if t.IsInteger() {
		kind = t.Kind
	}
	startKey := o.key(path, "start")
	endKey := o.key(path, "end")
	o.Require(startKey, "1")
	o.Require(endKey, "100")
	start := o.integer(startKey, 0, kind)
	end := o.integer(endKey, 0, kind)
	if end < start {
		o.Fail(endKey, "'%s' is less than '%s'", endKey, startKey)
	}
	if steps := uint64(end - start); steps < uint64(o.shortestSequence) {
		o.shortestSequence = int64(steps) + 1
	}
	return func(dst []byte, at moment) []byte {
		return append(strconv.AppendInt(append(dst, '"'), start+at.offset, 10), '"')
	}
}

func (o *fieldOptions) randomWriter(path string, t value.Type) valueWriter {
	switch {
	case t.Kind == value.KindBoolean:
		return func(dst []byte, _ moment) []byte { return strconv.AppendBool(dst, rand.IntN(2) == 1) }
	case t.IsInteger():
		return o.integerWriter(path, t.Kind)
	case t.IsNumeric():
		return o.fractionWriter(path, t)
	case t.IsText():
		return o.textWriter(path, t.Kind)
	case t.Kind == value.KindRow:
		return o.rowWriter(path, t.Fields)
	case t.IsNested():
		return o.itemsWriter(path, t)
	}
	return o.timeWriter(path, t)
}

var largestInteger = map[value.Kind]int64{
	value.KindTinyInt: math.MaxInt8, value.KindSmallInt: math.MaxInt16, value.KindInt: math.MaxInt32, value.KindBigInt: math.MaxInt64,
}

func (o *fieldOptions) integerWriter(path string, kind value.Kind) valueWriter {
	least := o.integer(o.key(path, "min"), -largestInteger[kind]-1, kind)
	most := o.integer(o.key(path, "max"), largestInteger[kind], kind)
	if most < least {
		o.Fail(path+".max", "'%s.max' is less than '%[1]s.min'", path)
	}
	choices := uint64(most-least) + 1 // 0 for all 2^64
	return func(dst []byte, _ moment) []byte {
		if choices == 0 {
			return strconv.AppendInt(dst, int64(rand.Uint64()), 10)
		}
		return strconv.AppendInt(dst, least+int64(rand.Uint64N(choices)), 10)
	}
}

func (o *fieldOptions) fractionWriter(path string, t value.Type) valueWriter {
	const exactDigits = 15 // of a float64
	largest := math.MaxFloat64
	switch t.Kind {
	case value.KindFloat:
		largest = math.MaxFloat32
	case value.KindDecimal:
		whole := t.Precision - t.Scale
		largest = math.Pow10(whole) - math.Pow10(max(-t.Scale, whole-exactDigits))
	}
	most := o.number(o.key(path, "max"), largest)
	least := o.number(o.key(path, "min"), min(0, most))
	if most < least || least < -largest || most > largest {
		o.Fail(o.First(path+".max", path+".min"), "'%s.min' and '%[1]s.max' must fit a %s, and come in that order", path, t)
	}
	return func(dst []byte, _ moment) []byte {
		share := rand.Float64()
		return strconv.AppendFloat(dst, min(max(least*(1-share)+most*share, least), most), 'g', -1, 64)
	}
}

func (o *fieldOptions) textWriter(path string, kind value.Kind) valueWriter {
	const hexDigits = "0123456789abcdef"
	const flinkLength = 100
	longest := o.length(path, flinkLength)
	varies := o.Flag(o.key(path, "var-len"))
	var text []byte
	return func(dst []byte, _ moment) []byte {
		length := longest
		if varies {
			length = 1 + rand.IntN(longest)
		}
		text = text[:0]
		for range length {
			text = append(text, hexDigits[rand.IntN(len(hexDigits))])
		}
		if kind == value.KindBytes {
			return append(base64.StdEncoding.AppendEncode(append(dst, '"'), text), '"')
		}
		return value.AppendJSON(dst, value.StringType, value.Bytes(text))
	}
}

// timeWriter writes the present, or for a timestamp a time up to max-past before it.
func (o *fieldOptions) timeWriter(path string, t value.Type) valueWriter {
	layout := time.RFC3339Nano
	var maxPast time.Duration
	switch t.Kind {
	case value.KindDate:
		layout = time.DateOnly
	case value.KindTime:
		layout = time.TimeOnly + ".999999"
	default:
		maxPast = o.Duration(o.key(path, "max-past"), 0)
	}
	return func(dst []byte, at moment) []byte {
		past := time.Duration(rand.Float64() * float64(maxPast))
		return append(at.now.Add(-past).In(o.zone).AppendFormat(append(dst, '"'), layout), '"')
	}
}

func (o *fieldOptions) rowWriter(path string, fields []value.Field) valueWriter {
	writers := make([]valueWriter, len(fields))
	for i, field := range fields {
		writers[i] = o.writer(path+"."+field.Name, field.Type)
	}
	return func(dst []byte, at moment) []byte {
		dst = append(dst, '{')
		for i, write := range writers {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = value.AppendJSON(dst, value.StringType, value.String(fields[i].Name))
			dst = write(append(dst, ':'), at)
		}
		return append(dst, '}')
	}
}

// itemsWriter writes an ARRAY, or a MAP.
func (o *fieldOptions) itemsWriter(path string, t value.Type) valueWriter {
	const flinkLength = 3
	length := o.length(path, flinkLength)
	outer := o.repeats
	o.repeats = (outer+1)*int64(length) - 1
	defer func() { o.repeats = outer }()

	brackets := "[]"
	var writeItem valueWriter
	if t.Kind == value.KindArray {
		writeItem = o.writer(path+".element", t.Item(0))
	} else {
		brackets = "{}"
		writeKey := o.textWriter(path+".key", value.KindString)
		writeValue := o.writer(path+".value", t.Item(1))
		writeItem = func(dst []byte, at moment) []byte { return writeValue(append(writeKey(dst, at), ':'), at) }
	}
	return func(dst []byte, at moment) []byte {
		dst = append(dst, brackets[0])
		for i := range length {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = writeItem(dst, at)
		}
		return append(dst, brackets[1])
	}
}
