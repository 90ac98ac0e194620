package over

import (
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// argument finds a call's first argument in the rows that the call takes.
type argument struct {
	layout *aggregate.Layout
	at     int
}

func (s *site) argument() argument { return argument{s.newLayout(), s.Args[0]} }

// of returns NULL if the row doesn't pass the call's FILTER, or has a NULL argument.
func (a argument) of(row []value.Value) value.Value {
	if !a.layout.Takes(0, row) {
		return value.Null
	}
	return row[a.at]
}

// pick is what FIRST_VALUE and LAST_VALUE share. Both pass over NULLs.
type pick struct {
	frame    *frame
	argument argument
	stored   []operator.Column

	values int64 // how many the frame has
	picked value.Value
}

func newPick(s *site) pick {
	return pick{frame: s.frame, argument: s.argument(), stored: []operator.Column{
		s.column("_n", value.BigIntType, "How many values are in the frame of the page's last row."),
		s.column("", s.Type, "The "+s.Function+" of those."),
	}}
}

func (p *pick) columns() []operator.Column { return p.stored }

func (p *pick) load(columns []value.Value) {
	p.values = 0
	p.picked = value.Null
	if columns != nil {
		p.values = columns[0].Int()
		p.picked = columns[1]
	}
}

func (p *pick) save(dst []value.Value) ([]value.Value, error) {
	return append(dst, value.Int(p.values), p.picked), nil
}

type lastValue struct{ pick }

func (l *lastValue) add(row []value.Value) {
	if v := l.argument.of(row); !v.IsNull() {
		l.values++
		l.picked = v
	}
}

func (l *lastValue) remove(row []value.Value) {
	if !l.argument.of(row).IsNull() {
		l.values--
	}
	if l.values == 0 {
		l.picked = value.Null
	}
}

func (l *lastValue) result() (value.Value, error) { return l.picked, nil }

type firstValue struct{ pick }

func (f *firstValue) add(row []value.Value) {
	v := f.argument.of(row)
	if v.IsNull() {
		return
	}
	if f.values == 0 {
		f.picked = v
	}
	f.values++
}

func (f *firstValue) remove(row []value.Value) {
	if !f.argument.of(row).IsNull() {
		f.values--
		f.picked = value.Null
	}
}

func (f *firstValue) result() (value.Value, error) {
	if f.values == 0 || !f.picked.IsNull() {
		return f.picked, nil
	}
	for row := range f.frame.all() {
		f.picked = f.argument.of(row)
		if !f.picked.IsNull() {
			break
		}
	}
	return f.picked, nil
}

// extreme is MIN or MAX over a frame that slides. It keeps the candidates: the values that no later
// one beats, best first. Those are few unless the values keep getting worse. It then keeps only
// the first, and reads the frame again when they have all left.
type extreme struct {
	frame    *frame
	argument argument
	t        value.Type
	sign     int // 1 if greater is better
	stored   []operator.Column
	packer   *operator.Packer

	candidates []candidate
	isCut      bool // there are further candidates
}

type candidate struct {
	value  value.Value
	copies int64
}

// The most candidates that are kept in memory, and in a checkpoint.
const mostCandidates, mostStoredCandidates = 16_384, 64

func newExtreme(s *site) *extreme {
	e := &extreme{frame: s.frame, argument: s.argument(), t: s.Type, sign: 1, stored: []operator.Column{
		operator.PackedColumn(s.column("", s.Type, "The "+s.Function+" of the frame of the page's last row, and what it becomes as rows leave.")),
		operator.PackedColumn(s.column("_copies", value.BigIntType, "How many rows must leave for each of those to go.")),
		s.column("_cut", value.BooleanType, "Whether those arrays lack their last values."),
	}}
	if s.Function == "MIN" {
		e.sign = -1
	}
	e.packer = operator.NewPacker(e.stored[:2])
	return e
}

func (*extreme) isCache() {}

func (e *extreme) columns() []operator.Column { return e.stored }

func (e *extreme) load(columns []value.Value) {
	e.candidates = e.candidates[:0]
	e.isCut = false
	if columns == nil {
		return
	}
	pairs := e.packer.Unpack(columns)
	for i := 0; i < len(pairs); i += 2 {
		e.candidates = append(e.candidates, candidate{pairs[i], pairs[i+1].Int()})
	}
	e.isCut = columns[2].Bool()
}

func (e *extreme) save(dst []value.Value) ([]value.Value, error) {
	count := min(len(e.candidates), mostStoredCandidates)
	dst, err := e.packer.Pack(dst, count, func(i, column int) value.Value {
		if column == 0 {
			return e.candidates[i].value
		}
		return value.Int(e.candidates[i].copies)
	})
	return append(dst, value.Bool(e.isCut || count < len(e.candidates))), err
}

func (e *extreme) add(row []value.Value) {
	v := e.argument.of(row)
	if v.IsNull() {
		return
	}
	// A value that is as good as a kept candidate beats all those that have been cut.
	for last := len(e.candidates) - 1; last >= 0; last-- {
		order := e.sign * value.CompareExact(e.t, v, e.candidates[last].value)
		if order < 0 {
			break
		}
		e.isCut = false
		if order == 0 {
			e.candidates[last].copies++
			return
		}
		e.candidates = e.candidates[:last]
	}
	e.isCut = e.isCut || len(e.candidates) == mostCandidates
	if !e.isCut {
		e.candidates = append(e.candidates, candidate{v, 1})
	}
}

func (e *extreme) remove(row []value.Value) {
	if len(e.candidates) == 0 || value.CompareExact(e.t, e.argument.of(row), e.candidates[0].value) != 0 {
		return
	}
	e.candidates[0].copies--
	if e.candidates[0].copies == 0 {
		e.candidates = e.candidates[1:]
	}
}

func (e *extreme) result() (value.Value, error) {
	if len(e.candidates) == 0 && e.isCut {
		e.isCut = false
		for row := range e.frame.all() {
			e.add(row)
		}
	}
	if len(e.candidates) == 0 {
		return value.Null, nil
	}
	return e.candidates[0].value, nil
}
