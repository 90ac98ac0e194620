package aggregate

import (
	"math"

	"pgweir/internal/sql/value"
)

// partial is the part of a State that one column stores.
type partial interface {
	get(s *State) value.Value
	set(s *State, v value.Value)
}

// builder hands out one call's partials.
type builder struct {
	layout   *Layout
	name     string
	retracts bool
	exact    bool // floating-point sums don't round
}

// place is where a partial is, in a State and in a table. Column names are made of
// lower-case letters, digits and underscores, and are never keywords.
type place struct {
	at     int
	column string
}

func (b *builder) place(suffix string, t value.Type, words int) place {
	p := place{b.layout.Words, b.name + suffix}
	b.layout.Words += words
	b.layout.Columns = append(b.layout.Columns, value.Field{Name: p.column, Type: t})
	return p
}

func register[C partial](b *builder, c C) C {
	b.layout.partials = append(b.layout.partials, c)
	return c
}

// total is the SQL that adds the column up over stored rows.
func (p place) total() string { return "sum(" + p.column + ")" }

// counter is a BIGINT.
type counter struct{ place }

func (b *builder) counter(suffix string) counter {
	return register(b, counter{b.place(suffix, value.BigIntType, 1)})
}

func (c counter) get(s *State) value.Value    { return value.Int(s.Words[c.at]) }
func (c counter) set(s *State, v value.Value) { s.Words[c.at] = v.Int() }
func (c counter) of(s *State) int64           { return s.Words[c.at] }
func (c counter) add(s *State, n int64)       { s.Words[c.at] += n }
func (c counter) merge(into, from *State)     { into.Words[c.at] += from.Words[c.at] }

// floatPartial is a DOUBLE.
type floatPartial struct{ place }

func (b *builder) float(suffix string) floatPartial {
	return register(b, floatPartial{b.place(suffix, value.DoubleType, 1)})
}

func (c floatPartial) get(s *State) value.Value    { return value.Float(c.of(s)) }
func (c floatPartial) set(s *State, v value.Value) { c.put(s, v.Float()) }
func (c floatPartial) of(s *State) float64         { return math.Float64frombits(uint64(s.Words[c.at])) }
func (c floatPartial) put(s *State, f float64)     { s.Words[c.at] = int64(math.Float64bits(f)) }

// scalarPartial is one value, or NULL. Its first word says which. A nested value is kept as text.
type scalarPartial struct {
	place
	t    value.Type
	text int
}

func (b *builder) scalar(suffix string, t value.Type) *scalarPartial {
	c := &scalarPartial{t: t, text: b.layout.Texts}
	switch {
	case t.Borrows():
		c.place = b.place(suffix, t, 1)
		b.layout.Texts++
	case t.Kind == value.KindDecimal:
		c.place = b.place(suffix, t, 3)
	default:
		c.place = b.place(suffix, t, 2)
	}
	return register(b, c)
}

func (c *scalarPartial) get(s *State) value.Value {
	switch {
	case s.Words[c.at] == 0:
		return value.Null
	case c.t.IsText():
		return value.Bytes(s.Texts[c.text])
	case c.t.IsNested():
		return value.ParseStored(c.t, s.Texts[c.text])
	case c.t.Kind == value.KindDecimal:
		return value.Wide(value.Int128{Hi: s.Words[c.at+2], Lo: uint64(s.Words[c.at+1])})
	case c.t.IsFloat():
		return value.Float(math.Float64frombits(uint64(s.Words[c.at+1])))
	default:
		return value.Int(s.Words[c.at+1])
	}
}

func (c *scalarPartial) set(s *State, v value.Value) { c.keep(s, v) }

// keep sets the partial, and returns how many bytes the state grew by.
func (c *scalarPartial) keep(s *State, v value.Value) (grown int) {
	s.Words[c.at] = value.Bool(!v.IsNull()).Int()
	if c.t.Borrows() {
		before := cap(s.Texts[c.text])
		if c.t.IsNested() {
			s.Texts[c.text] = value.AppendStored(s.Texts[c.text][:0], c.t, v)
		} else {
			s.Texts[c.text] = append(s.Texts[c.text][:0], v.Text()...)
		}
		return cap(s.Texts[c.text]) - before
	}
	s.Words[c.at+1] = v.Int()
	if c.t.Kind == value.KindDecimal {
		s.Words[c.at+2] = v.Wide().Hi
	}
	return 0
}
