package plan

import "strings"

// Label names a stage for people: its operator's kind, and the size of its own windows if it has any.
func (s *Stage) Label() string {
	kind := s.Operator.Kind(&s.Shape)
	if s.Inherits || s.Window.Size <= 1 {
		return kind
	}
	return kind + strings.TrimPrefix(describeWindow(s.Window), s.Window.Kind.String())
}

// Qualified returns a table's name for people, with its schema if it names one.
func (t TableName) Qualified() string { return t.label() }
