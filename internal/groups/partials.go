package groups

import (
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Shape is how a stage's groups are keyed and laid out.
type Shape struct {
	Stage    *plan.Stage
	Layout   *aggregate.Layout
	Key      Codec
	Distinct []Distinct
}

// Distinct is the set of values that one DISTINCT call has seen. An entry's key
// is its group's key, in sessions a time within the session, and the arguments.
type Distinct struct {
	Call   int
	Fields []value.Field // what follows the group's key
	Codec  Codec
}

// CountOnly is the layout of entries that only count rows.
var CountOnly = aggregate.NewLayout(nil, nil, false)

// NewShape returns a stage's shape.
func NewShape(stage *plan.Stage) *Shape {
	shape := &Shape{
		Stage:  stage,
		Layout: aggregate.NewLayout(stage.Aggregates, stage.Values, stage.Retracts),
		Key:    NewCodec(stage.Keys),
	}
	for _, call := range shape.Layout.Distinct {
		var fields []value.Field
		if stage.Window.Kind == windows.Session {
			fields = append(fields, value.Field{Type: value.TimestampType(3)})
		}
		for _, arg := range stage.Aggregates[call].Args {
			fields = append(fields, stage.Values[arg])
		}
		shape.Distinct = append(shape.Distinct, Distinct{call, fields, NewCodec(fields)})
	}
	return shape
}

// Slice names the part of a stage's state that an event falls in.
type Slice struct {
	Start int64
	// FirstEnd is the first window that the part counts in, or windows.Dawn if
	// it counts in all that hold it. Only allowed-lateness sets it.
	FirstEnd int64
}

// Part is the groups of one slice, and their values for each DISTINCT call.
type Part struct {
	Slice
	Groups *Table
	Values []*Table
}

// Len is the number of the part's groups and values.
func (p *Part) Len() int {
	n := p.Groups.Len()
	for _, values := range p.Values {
		n += values.Len()
	}
	return n
}

// Partials is what a stage has counted since the last commit. All sessions are
// in one Part, as entries with spans that may still overlap.
type Partials struct {
	*Shape
	Parts map[Slice]*Part
	Bytes int

	last     *Part // most events fall in the same slice as the one before
	lastSpan windows.Span
	state    aggregate.State
	args     []value.Value

	// DISTINCT values wait here for Settle, so that they can be warmed together.
	waiting []waitingValue
	keys    []byte
	hints   []uint64
}

type waitingValue struct {
	table  *Table
	keyEnd int
	weight int64
}

// NewPartials returns empty partials.
func NewPartials(shape *Shape) *Partials { return &Partials{Shape: shape, Parts: map[Slice]*Part{}} }

// Part returns a slice's part, and adds it if need be.
func (p *Partials) Part(slice Slice) *Part {
	part := p.Parts[slice]
	if part == nil {
		part = &Part{Slice: slice, Groups: NewTable(p.Layout, p.Stage.Window.Kind == windows.Session, &p.Bytes)}
		for range p.Distinct {
			part.Values = append(part.Values, NewTable(CountOnly, false, &p.Bytes))
		}
		p.Parts[slice] = part
	}
	return part
}

// Add counts a row at wall-clock time t. Call Settle after a few hundred at most.
func (p *Partials) Add(t, firstEnd int64, key []byte, values []value.Value, event *aggregate.Event) {
	if t < p.lastSpan.Start || t >= p.lastSpan.End || p.last.FirstEnd != firstEnd {
		p.seek(t, firstEnd)
	}
	table := p.last.Groups
	entry := table.Find(key)
	if window := &p.Stage.Window; window.Kind == windows.Session {
		entry = p.join(table, entry, key, window.Session(t))
	}
	table.State(entry, &p.state)
	p.Layout.Add(&p.state, values, event)
	for i := range p.Distinct {
		p.addValue(i, entry, key, values, event)
	}
}

// Cold returns the table that the last row went to, if it is worth warming.
func (p *Partials) Cold() *Table {
	if p.last != nil && p.last.Groups.Cold() {
		return p.last.Groups
	}
	return nil
}

func (p *Partials) seek(t, firstEnd int64) {
	window := p.Stage.Window
	if window.Kind == windows.Session {
		window = windows.Spec{}
	}
	start := window.SliceOf(t)
	p.last, p.lastSpan = p.Part(Slice{start, firstEnd}), windows.Span{Start: start, End: start + window.SliceSize()}
}

// join extends the key's latest session, or starts another.
func (p *Partials) join(table *Table, entry int, key []byte, session windows.Span) int {
	if latest := table.Span(entry); latest.Start != latest.End {
		if latest.Touches(session) {
			session = latest.Join(session)
		} else {
			entry = table.Renew(key)
		}
	}
	table.SetSpan(entry, session)
	return entry
}

func (p *Partials) addValue(i, entry int, key []byte, values []value.Value, event *aggregate.Event) {
	distinct := &p.Distinct[i]
	if !p.Layout.Takes(distinct.Call, values) {
		return
	}
	p.args = p.args[:0]
	if p.Stage.Window.Kind == windows.Session {
		p.args = append(p.args, value.Int(p.last.Groups.Span(entry).Start*1000))
	}
	for _, arg := range p.Stage.Aggregates[distinct.Call].Args {
		p.args = append(p.args, values[arg])
	}
	start, table := len(p.keys), p.last.Values[i]
	p.keys = distinct.Codec.Append(append(p.keys, key...), p.args)
	p.waiting = append(p.waiting, waitingValue{table, len(p.keys), event.Weight})
	if table == p.waiting[0].table && table.Cold() {
		p.hints = append(p.hints, Hint(p.keys[start:]))
	}
}

// Settle finishes a run of calls to Add.
func (p *Partials) Settle() {
	if len(p.hints) > 0 {
		p.waiting[0].table.Warm(p.hints)
	}
	start := 0
	for _, w := range p.waiting {
		w.table.entry(w.table.Find(p.keys[start:w.keyEnd]))[w.table.header] += w.weight
		start = w.keyEnd
	}
	clear(p.waiting)
	p.waiting, p.keys, p.hints = p.waiting[:0], p.keys[:0], p.hints[:0]
}
