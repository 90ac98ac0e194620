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
		return asMatches(f, outcomes), nil
	}
}

// asMatches gives the outcomes of calls as package flow takes them, without an allocation for each.
func asMatches(f *plan.Function, outcomes []python.Outcome) []flow.Matches {
	matches := make([]flow.Matches, len(outcomes))
	rows := make([][]value.Value, len(outcomes))
	values := make([]value.Value, len(outcomes))
	for i, outcome := range outcomes {
		values[i] = outcome.Value
		rows[i] = values[i : i+1]
		matches[i] = flow.Matches{Rows: rows[i : i+1], Bytes: value.Size(f.Result, outcome.Value), Err: outcome.Err}
	}
	return matches
}
