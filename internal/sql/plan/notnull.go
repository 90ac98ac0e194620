package plan

import (
	"slices"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
)

// requiredColumns returns the positions of the sink's columns that a table declares
// NOT NULL. Where such rows are to be dropped, the PRIMARY KEY's count too, as in Flink.
func (p *planner) requiredColumns(t *syntax.CreateTable, sink *Sink) []int {
	var required []int
	declared := physicalFields(t)
	for i, column := range sink.Columns {
		own := declared[sink.find(fieldNames(declared), column.Name)]
		if own.NotNull || p.dropsNulls && slices.Contains(sink.Key, i) {
			required = append(required, i)
		}
	}
	return required
}

// enforceNotNull makes an INSERT fail or drop each row that has NULL in a required
// column. The check is no part of the job's Definition.
func (p *planner) enforceNotNull(insert *insertDraft) (err error) {
	if len(insert.required) == 0 {
		return nil
	}
	takesBack := slices.ContainsFunc(insert.Flows, func(f *Flow) bool { return f.Source != nil && f.Source.Retracts })
	if takesBack && insert.Sink.Key != nil {
		row := make([]*expr.Expr, len(insert.Sink.Columns))
		for i, column := range insert.Sink.Columns {
			row[i] = expr.Column(i, column.Name, column.Type)
		}
		insert.Admit, err = p.notNullCondition(insert, row)
		return err
	}
	for _, flow := range insert.Flows {
		last := len(flow.Steps) - 1
		condition, err := p.notNullCondition(insert, flow.Steps[last].(*Project).Columns)
		if err != nil {
			return err
		}
		flow.Steps = slices.Insert(flow.Steps, last, Step(&Filter{condition}))
	}
	return nil
}

// notNullCondition checks the values that go into the sink's columns.
func (p *planner) notNullCondition(insert *insertDraft, values []*expr.Expr) (*expr.Expr, error) {
	checks, err := tryEach(insert.required, func(i int) (*expr.Expr, error) {
		if p.dropsNulls {
			return expr.Call("IS NOT NULL", values[i])
		}
		return expr.Required(values[i], "column "+insert.Sink.Columns[i].Name+" of "+insert.Sink.Name), nil
	})
	if err != nil {
		return nil, err
	}
	return p.conjunction(checks)
}
