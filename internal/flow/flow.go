// Package flow runs rows through a plan's stateless steps: filters, projections,
// lookup joins and window expansion. It works on a few hundred rows at a time, in
// buffers that it reuses. A step that multiplies rows hands them on as its buffer fills.
package flow

import (
	"context"
	"errors"
	"math"
	"time"

	"pgweir/internal/budget"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
)

// ErrTooLarge says that rows take more memory than was allowed for them.
var ErrTooLarge = errors.New("the rows take too much memory")

// stepBytes is what a step's buffer holds before it is handed on.
const stepBytes = budget.Chunk / 8

// Fail is told of an input whose data made a step fail. Other rows from that
// input may still come out.
type Fail func(from int32, err error)

// Input is the rows for one run of a flow.
type Input struct {
	Rows *Rows
	// Arrived is a time by which the rows existed. Lookup joins see their tables as they
	// stood at some moment after it.
	Arrived time.Time
	Fail    Fail
}

// step adds to out what becomes of in. Its error is not about any one row.
type step func(ctx context.Context, in *Rows, out *output) error

// Runner runs one flow's steps. It belongs to one goroutine.
type Runner struct {
	// AroundLookup is given each query of a lookup table to run. By default it just runs it.
	AroundLookup func(query func() error) error

	env     *expr.Env
	steps   []step
	outputs []output // for each step

	input Input
	emit  func(*Rows) error // nil while collecting
	limit int
}

// NewRunner prepares steps for evaluation in env.
func NewRunner(steps []plan.Step, env *expr.Env, tables Tables) *Runner {
	r := &Runner{env: env, AroundLookup: func(query func() error) error { return query() }}
	for i, s := range steps {
		r.steps = append(r.steps, newStep(s, env, tables))
		r.outputs = append(r.outputs, output{runner: r, nextStep: i + 1})
	}
	return r
}

// Stream gives the rows that come out to emit, some at a time. They last until it returns.
func (r *Runner) Stream(ctx context.Context, input Input, emit func(*Rows) error) error {
	r.start(input, emit, math.MaxInt)
	return r.runFrom(ctx, 0, input.Rows)
}

// Collect returns all the rows that come out, which last until the next call. It gives up
// with ErrTooLarge once they and the text in the arena take more than limit bytes.
func (r *Runner) Collect(ctx context.Context, input Input, limit int) (*Rows, error) {
	if len(r.steps) == 0 {
		return input.Rows, nil
	}
	r.start(input, nil, limit)
	if err := r.runFrom(ctx, 0, input.Rows); err != nil {
		return nil, err
	}
	return &r.outputs[len(r.outputs)-1].Rows, nil
}

func (r *Runner) start(input Input, emit func(*Rows) error, limit int) {
	r.input = input
	r.emit = emit
	r.limit = limit
	for i := range r.outputs {
		rows := &r.outputs[i].Rows
		rows.clear()
		// What one huge record needed is not held for ever.
		if cap(rows.Values)*budget.ValueBytes > 2*budget.Chunk {
			*rows = Rows{}
		}
	}
}

// runFrom takes rows through a step and all that follow it.
func (r *Runner) runFrom(ctx context.Context, step int, rows *Rows) error {
	if step == len(r.steps) {
		return r.emit(rows)
	}
	out := &r.outputs[step]
	if err := r.steps[step](ctx, rows, out); err != nil {
		return err
	}
	return out.handOn(ctx)
}

// output is the rows that a step has made and not yet handed on.
type output struct {
	Rows
	runner   *Runner
	nextStep int
}

func (o *output) fail(from int32, err error) { o.runner.input.Fail(from, err) }

// checkSize returns ErrTooLarge if the run is over its limit.
func (o *output) checkSize() error {
	if o.Bytes()+o.runner.env.Arena.Used() > o.runner.limit {
		return ErrTooLarge
	}
	return nil
}

// handOn gives the rows to the next step. The last step's rows stay if they are being collected.
func (o *output) handOn(ctx context.Context) error {
	r := o.runner
	if r.emit == nil && o.nextStep == len(r.steps) {
		return o.checkSize()
	}
	defer o.clear()
	if r.emit != nil {
		// The text that later steps compute is not needed once their rows are emitted.
		defer r.env.Arena.Rewind(r.env.Arena.Mark())
	}
	return r.runFrom(ctx, o.nextStep, &o.Rows)
}

// handOnIfFull is for a step that multiplies rows to call after each that it adds.
func (o *output) handOnIfFull(ctx context.Context) error {
	if o.Bytes() < stepBytes {
		return nil
	}
	return o.handOn(ctx)
}

// Portion is how many rows to give a flow at once, so that what they become
// stays in the processor's cache.
func Portion(steps []plan.Step) int {
	const most = 256
	windows := 1
	width := 1
	for _, s := range steps {
		switch s := s.(type) {
		case *plan.Expand:
			windows = min(windows*int(max(s.Window.Size/s.Window.Stride(), 1)), most)
		case *plan.Project:
			width = max(width, len(s.Columns))
		}
	}
	return max(min(most, stepBytes/(width*budget.ValueBytes))/windows, 1)
}
