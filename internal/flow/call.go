package flow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
)

// NewFunction returns a user's function, as a table that is looked up by its arguments and has no cache.
// The Matches of a call are one row of one value. fetch may answer only the first calls, and takes NULLs.
func NewFunction(fetch Fetch) *Table { return &Table{fetch: fetch} }

// callStep computes an expression that calls users' functions. It works in rounds: each evaluates
// the rows that are unfinished, and then makes the calls that those have stopped at.
type callStep struct {
	env     *expr.Env
	planned *plan.Call
	value   expr.Eval
	tables  Tables
	blanks  []value.Value // a NULL for each column that the step appends

	rows       Rows
	unfinished []int // numbers in rows
	failed     []bool
	wanted     map[int]*wantedCalls // by slot
	slots      []int                // the keys of wanted, in order
	bytes      int                  // of the results that the rows hold
}

// wantedCalls is the calls of one function that a round has asked for.
type wantedCalls struct {
	rows []int
	args []value.Value // of one call after another
}

func newCallStep(s *plan.Call, env *expr.Env, tables Tables) *callStep {
	c := &callStep{
		env: env, planned: s, value: expr.Compile(s.Value), tables: tables, blanks: make([]value.Value, s.NewSlots+1),
		wanted: map[int]*wantedCalls{}, slots: slices.Sorted(maps.Keys(s.Functions)),
	}
	for _, slot := range c.slots {
		c.wanted[slot] = &wantedCalls{}
	}
	return c
}

func (c *callStep) run(ctx context.Context, in *Rows, out *output) error {
	c.begin(in)
	for len(c.unfinished) > 0 {
		c.evaluate(out)
		for _, slot := range c.slots {
			if err := c.call(ctx, slot, out); err != nil {
				return err
			}
		}
	}
	out.Width = c.rows.Width
	for i, from := range c.rows.From {
		if !c.failed[i] {
			out.Add(from, c.rows.Row(i))
		}
	}
	clear(c.rows.Values)
	return nil
}

func (c *callStep) begin(in *Rows) {
	c.rows.clear()
	c.rows.Width = in.Width + len(c.blanks)
	c.unfinished = c.unfinished[:0]
	c.failed = append(c.failed[:0], make([]bool, len(in.From))...)
	c.bytes = 0
	for i, from := range in.From {
		c.rows.Add(from, in.Row(i), c.blanks)
		c.unfinished = append(c.unfinished, i)
	}
}

// evaluate takes each unfinished row as far as it can go, and notes the call that it then needs.
func (c *callStep) evaluate(out *output) {
	for _, wanted := range c.wanted {
		wanted.rows = wanted.rows[:0]
		wanted.args = wanted.args[:0]
	}
	for _, i := range c.unfinished {
		row := c.rows.Row(i)
		result, err := c.value(c.env, row)
		switch {
		case errors.Is(err, expr.ErrCallWanted):
			wanted := c.wanted[c.env.Wanted.Slot]
			wanted.rows = append(wanted.rows, i)
			wanted.args = append(wanted.args, c.env.Wanted.Args...)
		case err != nil:
			c.fail(i, err, out)
		default:
			row[len(row)-1] = result
		}
	}
	c.unfinished = c.unfinished[:0]
}

func (c *callStep) fail(row int, err error, out *output) {
	c.failed[row] = true
	out.fail(c.rows.From[row], err)
}

// call makes the calls that are wanted for a slot. The rows that get a result are unfinished again.
func (c *callStep) call(ctx context.Context, slot int, out *output) error {
	function := c.planned.Functions[slot]
	rows := c.wanted[slot].rows
	args := make([][]value.Value, len(rows))
	for i := range args {
		args[i] = c.wanted[slot].args[i*len(function.Parameters):][:len(function.Parameters)]
	}
	for len(rows) > 0 {
		var results []Matches
		err := out.runner.AroundLookup(func() (err error) {
			results, err = c.tables[function].fetch(ctx, args, budget.Chunk)
			return err
		})
		if err != nil {
			return err
		}
		for i, result := range results {
			if result.Err != nil {
				c.fail(rows[i], fmt.Errorf("function %s: %w", function.Name, result.Err), out)
				continue
			}
			c.rows.Row(rows[i])[slot] = expr.FillSlot(c.env, result.Rows[0][0])
			c.unfinished = append(c.unfinished, rows[i])
			c.bytes += result.Bytes
		}
		if c.bytes+c.env.Arena.Used() > out.runner.limit {
			return ErrTooLarge
		}
		rows = rows[len(results):]
		args = args[len(results):]
	}
	return nil
}
