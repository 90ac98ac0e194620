package lookup

import (
	"context"
	"errors"

	"pgweir/internal/flow"
	"pgweir/internal/python"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
)

// callPython returns the way to call a function of a script.
func callPython(f *plan.Function) flow.Fetch {
	return func(ctx context.Context, args [][]value.Value, _ int) ([]flow.Matches, error) {
		outcomes, err := f.Script.Call(ctx, &f.Function, args)
		if errors.Is(err, python.ErrNeverOpened) {
			return nil, &db.Stop{Err: err}
		} else if err != nil {
			return nil, &Error{err}
		}
		matches := make([]flow.Matches, len(outcomes))
		for i, outcome := range outcomes {
			matches[i] = resultOf(f, outcome.Value, outcome.Err)
		}
		return matches, nil
	}
}

// resultOf is the outcome of a call, as package flow takes it.
func resultOf(f *plan.Function, result value.Value, err error) flow.Matches {
	return flow.Matches{Rows: [][]value.Value{{result}}, Bytes: value.Size(f.Result, result), Err: err}
}
