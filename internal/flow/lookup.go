package flow

import (
	"context"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
)

// lookupJoin is the step that joins rows with a Table.
type lookupJoin struct {
	env       *expr.Env
	table     *Table
	left      bool
	probes    columns
	condition expr.Eval
	unmatched []value.Value // a NULL for each of the table's columns

	keys  Rows // From is the row's number in the input
	found []*cached
}

func newLookupJoin(s *plan.Lookup, env *expr.Env, table *Table) *lookupJoin {
	condition := s.Condition
	if condition == nil {
		condition = expr.Literal(value.Bool(true), value.BooleanType)
	}
	return &lookupJoin{
		env: env, table: table, left: s.Left, probes: compile(s.Probes), condition: expr.Compile(condition),
		unmatched: make([]value.Value, len(s.Columns)), keys: Rows{Width: len(s.Probes)},
	}
}

func (j *lookupJoin) run(ctx context.Context, in *Rows, out *output) error {
	out.Width = in.Width + len(j.unmatched)
	j.computeKeys(in, out)
	// The table may find the matches of only the first few keys, to bound their memory.
	for done := 0; done < len(j.keys.From); done += len(j.found) {
		var err error
		j.found, err = j.table.find(ctx, &j.keys, done, out.runner, j.found[:0])
		if err != nil {
			return err
		}
		for k, entry := range j.found {
			row := int(j.keys.From[done+k])
			if err := j.joinRow(ctx, in.Row(row), in.From[row], &entry.matches, out); err != nil {
				return err
			}
		}
		clear(j.found)
	}
	return nil
}

func (j *lookupJoin) computeKeys(in *Rows, out *output) {
	j.keys.clear()
	for i, from := range in.From {
		var err error
		j.keys.Values, err = j.probes.append(j.keys.Values, j.env, in.Row(i))
		if err != nil {
			out.fail(from, err)
			continue
		}
		j.keys.From = append(j.keys.From, int32(i))
	}
}

// joinRow adds a row with each of its matches that meets the condition.
func (j *lookupJoin) joinRow(ctx context.Context, row []value.Value, from int32, matches *Matches, out *output) error {
	if matches.Err != nil {
		out.fail(from, matches.Err)
		return nil
	}
	matched := false
	for _, match := range matches.Rows {
		out.Add(from, row, match)
		keep, err := j.condition(j.env, out.Row(len(out.From)-1))
		if err != nil {
			out.dropLast()
			out.fail(from, err)
			matched = true // the row has failed, and must not come out as unmatched
			continue
		}
		if !keep.Bool() {
			out.dropLast()
			continue
		}
		matched = true
		if err := out.handOnIfFull(ctx); err != nil {
			return err
		}
	}
	if j.left && !matched {
		out.Add(from, row, j.unmatched)
	}
	return nil
}
