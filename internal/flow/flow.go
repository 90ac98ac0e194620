// Package flow runs rows through a plan's stateless steps: filters, projections,
// lookup joins and window expansion. It works on a few hundred rows at a time,
// in buffers that it reuses.
package flow

import (
	"context"
	"fmt"
	"time"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Rows is some rows, and for each the number of the input that it came from.
type Rows struct {
	Width  int
	Values []value.Value
	From   []int32
}

// Row returns the i-th row.
func (r *Rows) Row(i int) []value.Value { return r.Values[i*r.Width:][:r.Width] }

// Reset empties the rows and sets their width.
func (r *Rows) Reset(width int) { r.Width, r.Values, r.From = width, r.Values[:0], r.From[:0] }

// Add appends a row made of the parts.
func (r *Rows) Add(from int32, parts ...[]value.Value) {
	for _, part := range parts {
		r.Values = append(r.Values, part...)
	}
	r.From = append(r.From, from)
}

// drop removes the last row.
func (r *Rows) drop() { r.Values, r.From = r.Values[:len(r.Values)-r.Width], r.From[:len(r.From)-1] }

// Fail is told of an input whose data made a step fail. Other rows from that
// input may still come out.
type Fail func(from int32, err error)

// step appends to out what becomes of in. Its error is not about any row.
type step func(ctx context.Context, in, out *Rows, fail Fail) error

// Runner runs one flow's steps. It belongs to one goroutine.
type Runner struct {
	steps   []step
	buffers [2]Rows
	arrived time.Time
}

// NewRunner prepares steps for evaluation in env.
func NewRunner(steps []plan.Step, env *expr.Env, tables Tables) *Runner {
	runner := &Runner{}
	for _, s := range steps {
		var run step
		switch s := s.(type) {
		case *plan.Filter:
			run = filter(s, env)
		case *plan.Project:
			run = project(s, env)
		case *plan.Lookup:
			run = join(s, env, tables[s], &runner.arrived)
		case *plan.Expand:
			run = expand(s, env)
		case *plan.Repeat:
			run = repeat(s)
		}
		runner.steps = append(runner.steps, run)
	}
	return runner
}

// Run returns the rows that come out, which last until the next call. Lookup joins see
// their tables as they stood at some moment after arrived.
func (r *Runner) Run(ctx context.Context, rows *Rows, arrived time.Time, fail Fail) (*Rows, error) {
	r.arrived = arrived
	for i, run := range r.steps {
		out := &r.buffers[i%2]
		if err := run(ctx, rows, out, fail); err != nil {
			return nil, err
		}
		rows = out
	}
	return rows, nil
}

// Portion is how many rows to give a flow at once, so that what they expand to
// stays in the processor's cache.
func Portion(steps []plan.Step) int {
	rows := int64(256)
	for _, s := range steps {
		if s, ok := s.(*plan.Expand); ok {
			rows /= max(s.Window.Size/s.Window.Stride(), 1)
		}
	}
	return int(max(rows, 1))
}

func filter(s *plan.Filter, env *expr.Env) step {
	condition := expr.Compile(s.Condition)
	return func(_ context.Context, in, out *Rows, fail Fail) error {
		out.Reset(in.Width)
		for i, from := range in.From {
			row := in.Row(i)
			if keep, err := condition(env, row); err != nil {
				fail(from, err)
			} else if keep.Bool() {
				out.Add(from, row)
			}
		}
		return nil
	}
}

func project(s *plan.Project, env *expr.Env) step {
	columns := compile(s.Columns)
	return func(_ context.Context, in, out *Rows, fail Fail) error {
		out.Reset(len(columns))
		for i, from := range in.From {
			var err error
			if out.Values, err = columns.append(out.Values, env, in.Row(i)); err != nil {
				fail(from, err)
				continue
			}
			out.From = append(out.From, from)
		}
		return nil
	}
}

// columns evaluates a list of expressions. Most are plain columns, which are
// copied without a call.
type columns []struct {
	eval  expr.Eval
	index int
}

func compile(list []*expr.Expr) columns {
	compiled := make(columns, len(list))
	for i, e := range list {
		if compiled[i].index = e.Index; e.Op != expr.OpColumn {
			compiled[i].eval = expr.Compile(e)
		}
	}
	return compiled
}

// append adds all the columns to dst, or none.
func (c columns) append(dst []value.Value, env *expr.Env, row []value.Value) ([]value.Value, error) {
	for i, column := range c {
		if column.eval == nil {
			dst = append(dst, row[column.index])
			continue
		}
		v, err := column.eval(env, row)
		if err != nil {
			return dst[:len(dst)-i], err
		}
		dst = append(dst, v)
	}
	return dst, nil
}

func expand(s *plan.Expand, env *expr.Env) step {
	timeOf, clock := expr.Compile(s.Time), operator.NewClock(s.Time.Type, env.Zone)
	return func(_ context.Context, in, out *Rows, fail Fail) error {
		out.Reset(in.Width + operator.WindowColumns)
		for i, from := range in.From {
			t, err := timeOf(env, in.Row(i))
			if err == nil && t.IsNull() {
				err = operator.ErrNoTime
			}
			if err != nil {
				fail(from, err)
				continue
			}
			for end := range s.Window.Each(s.Window.Ends(clock.Wall(t.Int()))) {
				window := clock.Columns(windows.Span{Start: s.Window.Start(end), End: end})
				out.Add(from, in.Row(i), window[:])
			}
		}
		return nil
	}
}

// maxRepeats keeps a flood of equal rows from exhausting memory.
const maxRepeats = 100_000

func repeat(s *plan.Repeat) step {
	return func(_ context.Context, in, out *Rows, fail Fail) error {
		out.Reset(in.Width)
		for i, from := range in.From {
			count := in.Row(i)[s.Count].Int()
			if count > maxRepeats {
				fail(from, fmt.Errorf("one window has %d equal rows, and the limit is %d; count them with GROUP BY", count, maxRepeats))
				continue
			}
			for range count {
				out.Add(from, in.Row(i))
			}
		}
		return nil
	}
}
