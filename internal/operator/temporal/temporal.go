// Package temporal joins each row of a stream to the version of a table's row that held at its time.
//
// The stream's rows and the table's changes are ordered together under the table's key. So all
// that a key needs to remember is its current version.
package temporal

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/operator/ordered"
	"pgweir/internal/sql/value"
)

// Role says what an input row is. It is the second item of the order, so that a row of the
// stream sees the changes that have its very time.
type Role int64

// The roles. Their numbers are part of the stored format.
const (
	Version  Role = iota // a row of the table
	Deletion             // the end of the table's row
	Probe                // a row of the stream
)

// None is the position of a value that a Spec doesn't have.
const None = -1

// Spec is a temporal join. Its rows are the shape's Keys, the Values of a Probe with those of its
// version filled in, and whether there was one. The fields are positions among the Values.
type Spec struct {
	Order   ordered.Order
	Role    int
	Version []int // the values that a version gives; Precedence and Sequence are among them
	// Precedence, if there is one, keeps a version from replacing another that has a greater.
	Precedence int
	// Sequence, if there is one, keeps a deletion from ending a version that has a greater.
	Sequence int
	// KeepsUnmatched is set if a row without a version is emitted too.
	KeepsUnmatched bool
}

// Kind implements operator.Spec.
func (Spec) Kind(*operator.Shape) string { return "temporal join" }

// Columns implements operator.Spec.
func (Spec) Columns(shape *operator.Shape) []value.Field {
	return slices.Concat(shape.Keys, resultFields(shape))
}

func resultFields(shape *operator.Shape) []value.Field {
	return append(slices.Clone(shape.Values), value.Field{Name: "has_version", Type: value.BooleanType})
}

// New implements operator.Spec.
func (s Spec) New(env *operator.Env) operator.Operator {
	checkpoint := []operator.Column{{Name: "pgweir_has_version", Type: value.BooleanType, Comment: "Whether the key has a version after the page's last row."}}
	for _, at := range s.Version {
		field := env.Values[at]
		checkpoint = append(checkpoint, operator.Column{Name: "pgweir_version_" + field.Name, Type: field.Type, Comment: "That version's " + field.Name + "."})
	}
	return ordered.New(env, ordered.Program{
		Order: s.Order, Results: resultFields(env.Shape), Checkpoint: checkpoint,
		NewMachine: func(_ *ordered.History, out *ordered.Output) ordered.Machine {
			return &machine{Spec: s, fields: env.Values, out: out, current: make([]value.Value, len(env.Values))}
		},
	})
}

type machine struct {
	Spec
	fields []value.Field
	out    *ordered.Output

	hasVersion bool
	current    []value.Value // as an input row; NULL but for a version's values
	result     []value.Value
}

func (m *machine) Load(checkpoint []value.Value) {
	clear(m.current)
	m.hasVersion = checkpoint != nil && checkpoint[0].Bool()
	if m.hasVersion {
		for i, at := range m.Version {
			m.current[at] = checkpoint[1+i]
		}
	}
}

func (m *machine) Save(dst []value.Value) ([]value.Value, error) {
	dst = append(dst, value.Bool(m.hasVersion))
	for _, at := range m.Version {
		dst = append(dst, m.current[at])
	}
	return dst, nil
}

func (m *machine) Needs(last int64) ordered.Needs {
	if m.hasVersion {
		return ordered.Needs{From: ordered.Never, Until: ordered.Never}
	}
	return ordered.Needs{From: ordered.Never, Until: last}
}

func (m *machine) Step(rows []ordered.Row) {
	for _, row := range rows {
		switch role := Role(row.Values[m.Role].Int()); {
		case role == Version && !m.currentIsAfter(row, m.Precedence):
			m.hasVersion = true
			m.copyVersion(m.current, row.Values)
		case role == Deletion && !m.currentIsAfter(row, m.Sequence):
			m.Load(nil)
		case role == Probe && (m.hasVersion || m.KeepsUnmatched):
			m.result = append(append(m.result[:0], row.Values...), value.Bool(m.hasVersion))
			m.copyVersion(m.result, m.current)
			m.out.Add(row.Position, m.result)
		}
	}
}

// currentIsAfter reports whether the current version has a greater value than a row at some position.
func (m *machine) currentIsAfter(row ordered.Row, at int) bool {
	return at != None && value.Compare(m.fields[at].Type, m.current[at], row.Values[at]) > 0
}

func (m *machine) copyVersion(into, from []value.Value) {
	for _, at := range m.Version {
		into[at] = from[at]
	}
}
