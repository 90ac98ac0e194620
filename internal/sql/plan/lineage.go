package plan

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Trace returns, for each column that a flow from a stage ends in, an expression that
// gives it from the stage's window columns and keys alone; or nil if none does.
func (f *Flow) Trace() []*expr.Expr {
	if f.Stage.Weighted {
		return f.trace(nil)
	}
	return f.traceFields(f.Stage.GroupFields())
}

// TraceRow is Trace in terms of all the stage's columns.
func (f *Flow) TraceRow() []*expr.Expr {
	return f.traceFields(f.Stage.Operator.Columns(&f.Stage.Shape))
}

func (f *Flow) traceFields(fields []value.Field) []*expr.Expr {
	var columns []*expr.Expr
	for i, field := range fields {
		columns = append(columns, expr.Column(i, field.Name, field.Type))
	}
	return f.trace(columns)
}

// trace takes expressions for the first columns of a flow's input through its steps.
func (f *Flow) trace(columns []*expr.Expr) []*expr.Expr {
	for _, step := range f.Steps {
		if project, ok := step.(*Project); ok {
			columns = each(project.Columns, func(e *expr.Expr) *expr.Expr { return inTermsOf(e, columns) })
		}
	}
	return columns
}

// inTermsOf rewrites an expression in terms of what its columns stand for. It returns nil if
// one of those is unknown, or if the value may differ from one time to the next.
func inTermsOf(e *expr.Expr, columns []*expr.Expr) *expr.Expr {
	if e.Volatile() || refersTo(e, func(i int) bool { return i >= len(columns) || columns[i] == nil }) {
		return nil
	}
	return e.Substitute(func(column *expr.Expr) *expr.Expr { return columns[column.Index] })
}

// laterWindow follows the rows of a stage without windows to the first stage that has
// some. It returns nil if there is none, or the keys don't give its time.
func (j *Job) laterWindow(first *Stage) *LaterWindow {
	from := first
	var row []*expr.Expr
	for _, stage := range j.Stages {
		i := slices.IndexFunc(stage.Inputs, func(f *Flow) bool { return f.Stage == from })
		if i < 0 {
			continue
		}
		input := stage.Inputs[i].Trace()
		if from != first {
			input = stage.Inputs[i].trace(row)
		}
		if stage.Weighted {
			return nil
		}
		if stage.Window.Kind != windows.None {
			if input[0] == nil {
				return nil
			}
			return &LaterWindow{Stage: stage, Time: input[0]}
		}
		from = stage
		row = append(make([]*expr.Expr, operator.WindowColumns), input[1:][:len(stage.Keys)]...)
	}
	return nil
}
