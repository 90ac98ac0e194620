// Package over computes the functions that have an OVER clause. Each row's result comes from its
// frame: the rows of its key from some way back up to the row itself.
//
// A frame is never held in memory. Rows enter it as they come, and are read from the key's
// history once more when they leave.
package over

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/operator/ordered"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// Spec computes calls that share a PARTITION BY and an ORDER BY. Its rows are the shape's Keys
// and Values, and then the result of each call.
type Spec struct {
	Order ordered.Order
	Calls []Call
}

// The functions that are no aggregates. ROW_NUMBER is a COUNT(*).
const (
	// Lag gives its first argument in the first row of a frame of ROWS that is full, and otherwise
	// its second argument, if it has one.
	Lag = "LAG"
	// Rank and DenseRank need a frame of RANGE that is unbounded.
	Rank      = "RANK"
	DenseRank = "DENSE_RANK"
)

// Call is an aggregate or one of the functions above, over a frame.
type Call struct {
	aggregate.Call
	Frame Frame
}

// Frame says which rows a call sees.
type Frame struct {
	// Rows is set if the frame ends at the row, and reaches back by a number of rows. Otherwise it
	// ends at the row's last peer, and reaches back by a distance between positions.
	Rows      bool
	Preceding int64
}

// Unbounded is the Preceding of a frame that begins with the key's first row.
const Unbounded = -1

// Kind implements operator.Spec.
func (Spec) Kind(*operator.Shape) string { return "OVER" }

// Columns implements operator.Spec.
func (s Spec) Columns(shape *operator.Shape) []value.Field {
	return slices.Concat(shape.Keys, resultFields(shape, s.Calls))
}

func resultFields(shape *operator.Shape, calls []Call) []value.Field {
	fields := slices.Clone(shape.Values)
	for _, call := range calls {
		fields = append(fields, value.Field{Name: call.Name, Type: call.Type})
	}
	return fields
}

// New implements operator.Spec.
func (s Spec) New(env *operator.Env) operator.Operator {
	exact, cached := s.newMachine(env.Values, nil, nil).columns()
	return ordered.New(env, ordered.Program{
		Order: s.Order, Results: resultFields(env.Shape, s.Calls), Checkpoint: slices.Concat(exact, cached), Cached: len(cached),
		NewMachine: func(history *ordered.History, out *ordered.Output) ordered.Machine {
			return s.newMachine(env.Values, history, out)
		},
	})
}

// machine is the ordered.Machine of a Spec.
type machine struct {
	order  ordered.Order
	fields []value.Field
	frames []*frame
	parts  []part // in the order of the checkpoint's columns
	out    *ordered.Output
	result []value.Value // the row's values, and then the calls' results
}

// part is something that has columns in a checkpoint.
type part interface {
	columns() []operator.Column
	// load takes its columns, or nil at a key's start.
	load(columns []value.Value)
	save(dst []value.Value) ([]value.Value, error)
}

// cache is a part whose columns only save it from reading its frame again.
type cache interface{ isCache() }

func isCache(p part) bool {
	_, ok := p.(cache)
	return ok
}

func (s Spec) newMachine(fields []value.Field, history *ordered.History, out *ordered.Output) *machine {
	m := &machine{order: s.Order, fields: fields, out: out, result: make([]value.Value, len(fields)+len(s.Calls))}
	var caches []part
	for i, call := range s.Calls {
		at := slices.IndexFunc(m.frames, func(f *frame) bool { return f.Frame == call.Frame })
		if at < 0 {
			at = len(m.frames)
			m.frames = append(m.frames, newFrame(call.Frame, at+1, history))
			m.parts = append(m.parts, m.frames[at])
		}
		f := m.frames[at]
		function := newFunction(&site{Call: call.Call, number: i + 1, frame: f, fields: fields})
		f.calls = append(f.calls, boundCall{function, &m.result[len(fields)+i]})
		if isCache(function) {
			caches = append(caches, function)
		} else {
			m.parts = append(m.parts, function)
		}
	}
	m.parts = append(m.parts, caches...)
	return m
}

func (m *machine) columns() (exact, cached []operator.Column) {
	for _, p := range m.parts {
		if isCache(p) {
			cached = append(cached, p.columns()...)
		} else {
			exact = append(exact, p.columns()...)
		}
	}
	return exact, cached
}

func (m *machine) Load(checkpoint []value.Value) {
	for _, p := range m.parts {
		if checkpoint == nil {
			p.load(nil)
			continue
		}
		width := len(p.columns())
		p.load(checkpoint[:width])
		checkpoint = checkpoint[width:]
	}
}

func (m *machine) Save(dst []value.Value) (_ []value.Value, err error) {
	for _, p := range m.parts {
		dst, err = p.save(dst)
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func (m *machine) Needs(last int64) ordered.Needs {
	needs := ordered.Needs{From: ordered.Never, Until: last}
	for _, f := range m.frames {
		own := f.needs(last)
		needs.From = min(needs.From, own.From)
		needs.Until = max(needs.Until, own.Until)
	}
	return needs
}

func (m *machine) Step(rows []ordered.Row) {
	arePeers := func(a, b ordered.Row) bool { return m.order.Compare(m.fields, a.Values, b.Values) == 0 }
	for peers := range operator.Runs(rows, arePeers) {
		peersErr := m.advance(false, peers)
		for i, row := range peers {
			err := m.advance(true, peers[i:i+1])
			switch {
			case peersErr != nil:
				m.out.Refuse(row, peersErr)
			case err != nil:
				m.out.Refuse(row, err)
			default:
				copy(m.result, row.Values)
				m.out.Add(row.Position, m.result)
			}
		}
	}
}

// advance moves the frames of ROWS, or those of RANGE, to end with some rows. It computes their calls.
func (m *machine) advance(byRows bool, rows []ordered.Row) (firstErr error) {
	for _, f := range m.frames {
		if f.Rows != byRows {
			continue
		}
		f.advance(rows)
		if err := f.compute(); firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}
