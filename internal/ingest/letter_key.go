package ingest

import (
	"context"
	"slices"

	"pgweir/internal/source"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
)

// KeyFinder tells which key of its sink a dead letter was meant for. It computes the
// key's columns alone, so it succeeds where the fault is in some other.
type KeyFinder struct {
	readings map[string]*reading // by source
}

// NewKeyFinder returns a finder for an INSERT without aggregation.
func NewKeyFinder(wiring Wiring, insert *plan.Insert) *KeyFinder {
	job := wiring.Job
	keyOnly := *insert
	keyOnly.Flows = nil
	for _, f := range insert.Flows {
		last := len(f.Steps) - 1
		project, ok := f.Steps[last].(*plan.Project)
		joins := slices.ContainsFunc(f.Steps, func(step plan.Step) bool {
			_, isLookup := step.(*plan.Lookup)
			return isLookup
		})
		if !ok || joins || f.Source == nil {
			return &KeyFinder{}
		}
		columns := slices.Clone(project.Columns)
		for i, column := range columns {
			if !slices.Contains(insert.Sink.Key, i) {
				columns[i] = expr.Literal(value.Null, column.Type)
			}
		}
		steps, ok := withoutCalls(f.Steps[:last], columns)
		if !ok {
			return &KeyFinder{}
		}
		steps = append(steps, &plan.Project{Columns: columns})
		keyOnly.Flows = append(keyOnly.Flows, &plan.Flow{Source: f.Source, Steps: steps})
	}
	wiring.Job = &plan.Job{Name: job.Name, Settings: job.Settings, Sources: job.Sources, Inserts: []*plan.Insert{&keyOnly}}
	collector := NewCollector(wiring, nil, nil)
	finder := &KeyFinder{readings: map[string]*reading{}}
	for _, f := range keyOnly.Flows {
		finder.readings[f.Source.Name] = collector.newReading(f.Source, wiring.Job.Inserts)
	}
	return finder
}

// withoutCalls returns steps in which users' functions give NULL. It reports false if
// the key's columns, or any later step, may need what they give.
func withoutCalls(steps []plan.Step, columns []*expr.Expr) ([]plan.Step, bool) {
	steps = slices.Clone(steps)
	feedsColumnsOnly := true
	for i, step := range slices.Backward(steps) {
		call, isCall := step.(*plan.Call)
		if !isCall {
			feedsColumnsOnly = false
			continue
		}
		isKey := slices.ContainsFunc(columns, func(e *expr.Expr) bool { return e.Op == expr.OpColumn && e.Index == call.Column })
		if isKey || !feedsColumnsOnly {
			return nil, false
		}
		steps[i] = &plan.Call{Value: expr.Literal(value.Null, call.Value.Type), NewSlots: call.NewSlots, Column: call.Column}
	}
	return steps, true
}

// Find returns a write that holds the letter's key, if it has just one and that can be told.
func (k *KeyFinder) Find(ctx context.Context, letter Placed) (Write, bool) {
	r := k.readings[letter.Source]
	if r == nil {
		return Write{}, false
	}
	r.part = letter.Part
	if err := r.evaluate(ctx, letter.Place, []source.Record{letter.Record}); err != nil {
		return Write{}, false
	}
	route := r.routes[0]
	if len(route.rejected) > 0 || len(route.writes) != 1 {
		return Write{}, false
	}
	return Write{Tuple: slices.Clone(route.writes[0].Tuple)}, true
}
