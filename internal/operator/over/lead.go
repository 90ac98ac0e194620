package over

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/operator/ordered"
	"pgweir/internal/sql/value"
)

// LeadSpec computes calls of LEAD that look equally far ahead: as far as each one's Frame reaches
// back. Its rows are as a Spec's. A key's last rows have the calls' defaults until further rows come.
type LeadSpec Spec

// Lead is the function of a LeadSpec's calls. Its arguments are as Lag's.
const Lead = "LEAD"

// Kind implements operator.Spec.
func (LeadSpec) Kind(*operator.Shape) string { return "OVER" }

// Columns implements operator.Spec.
func (s LeadSpec) Columns(shape *operator.Shape) []value.Field { return Spec(s).Columns(shape) }

// New implements operator.Spec.
func (s LeadSpec) New(env *operator.Env) operator.Operator {
	extent := s.Calls[0].Frame
	return ordered.New(env, ordered.Program{
		Order: s.Order, Results: resultFields(env.Shape, s.Calls), Checkpoint: newFrame(extent, 1, nil).columns(), EmitsEarlierRows: true,
		NewMachine: func(history *ordered.History, out *ordered.Output) ordered.Machine {
			return &leadMachine{calls: s.Calls, frame: newFrame(extent, 1, history), out: out}
		},
	})
}

// leadMachine emits the first row of a frame that is full, with the values of its last.
type leadMachine struct {
	calls  []Call
	frame  *frame
	out    *ordered.Output
	result []value.Value
}

func (m *leadMachine) Load(checkpoint []value.Value)                 { m.frame.load(checkpoint) }
func (m *leadMachine) Save(dst []value.Value) ([]value.Value, error) { return m.frame.save(dst) }
func (m *leadMachine) Needs(last int64) ordered.Needs                { return m.frame.needs(last) }

func (m *leadMachine) isFull() bool { return m.frame.count > m.frame.Preceding }

func (m *leadMachine) Step(rows []ordered.Row) {
	for newest := range slices.Chunk(rows, 1) {
		m.frame.advance(newest)
		if m.isFull() {
			m.emit(m.frame.start.Row(), func(call *Call) value.Value { return newest[0].Values[call.Args[0]] })
		}
	}
}

// Finish implements ordered.Finisher.
func (m *leadMachine) Finish() {
	cursor := m.frame.start
	if m.isFull() {
		cursor.Next()
	}
	for range min(m.frame.count, m.frame.Preceding) {
		row := cursor.Next()
		m.emit(row, func(call *Call) value.Value { return fallback(&call.Call, row.Values) })
	}
}

func (m *leadMachine) emit(row ordered.Row, resultOf func(*Call) value.Value) {
	m.result = append(m.result[:0], row.Values...)
	for i := range m.calls {
		m.result = append(m.result, resultOf(&m.calls[i]))
	}
	m.out.Add(row.Position, m.result)
}
