package flow

import (
	"context"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

func newStep(s plan.Step, env *expr.Env, tables Tables) step {
	switch s := s.(type) {
	case *plan.Filter:
		return filter(s, env)
	case *plan.Project:
		return project(s, env)
	case *plan.Lookup:
		return newLookupJoin(s, env, tables[s]).run
	case *plan.Call:
		return newCallStep(s, env, tables).run
	case *plan.Expand:
		return expand(s, env)
	case *plan.Unnest:
		return newUnnester(s, env).run
	case *plan.Repeat:
		return repeat(s)
	default:
		panic("flow: the plan has a step of an unknown kind")
	}
}

func filter(s *plan.Filter, env *expr.Env) step {
	condition := expr.Compile(s.Condition)
	return func(_ context.Context, in *Rows, out *output) error {
		out.Width = in.Width
		for i, from := range in.From {
			row := in.Row(i)
			keep, err := condition(env, row)
			if err != nil {
				out.fail(from, err)
			} else if keep.Bool() {
				out.Add(from, row)
			}
			if env.Arena.Used() > out.runner.limit {
				return ErrTooLarge
			}
		}
		return nil
	}
}

func project(s *plan.Project, env *expr.Env) step {
	columns := compile(s.Columns)
	return func(_ context.Context, in *Rows, out *output) error {
		out.Width = len(columns)
		for i, from := range in.From {
			var err error
			out.Values, err = columns.append(out.Values, env, in.Row(i))
			if err != nil {
				out.fail(from, err)
				continue
			}
			out.From = append(out.From, from)
			if env.Arena.Used() > out.runner.limit {
				return ErrTooLarge
			}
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
		compiled[i].index = e.Index
		if e.Op != expr.OpColumn {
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
	timeOf := expr.Compile(s.Time)
	clock := operator.NewClock(s.Time.Type, env.Zone)
	return func(ctx context.Context, in *Rows, out *output) error {
		out.Width = in.Width + operator.WindowColumns
		for i, from := range in.From {
			t, err := timeOf(env, in.Row(i))
			if err == nil && t.IsNull() {
				err = operator.ErrNoTime
			}
			if err != nil {
				out.fail(from, err)
				continue
			}
			for end := range s.Window.Each(s.Window.Ends(clock.Wall(t.Int()))) {
				window := clock.Columns(windows.Span{Start: s.Window.Start(end), End: end})
				out.Add(from, in.Row(i), window[:])
				if err := out.handOnIfFull(ctx); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func repeat(s *plan.Repeat) step {
	return func(ctx context.Context, in *Rows, out *output) error {
		out.Width = in.Width
		for i, from := range in.From {
			for range in.Row(i)[s.Count].Int() {
				out.Add(from, in.Row(i))
				if err := out.handOnIfFull(ctx); err != nil {
					return err
				}
			}
		}
		return nil
	}
}
