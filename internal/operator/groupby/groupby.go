// Package groupby is GROUP BY over TUMBLE, HOP or CUMULATE windows, or over all time.
//
// It keeps a row of partial aggregates for each slice of time and key, so an event costs one
// update however many windows hold it. A window's result is its slices, combined.
package groupby

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Spec is a GROUP BY. Its rows are the shape's GroupFields, then the calls' results.
type Spec struct {
	Calls []aggregate.Call // Args and Filter are positions in the shape's Values
}

// Kind implements operator.Spec.
func (s Spec) Kind(shape *operator.Shape) string { return shape.Window.Kind.String() }

// Columns implements operator.Spec.
func (s Spec) Columns(shape *operator.Shape) []value.Field {
	columns := shape.GroupFields()
	for _, call := range s.Calls {
		columns = append(columns, value.Field{Name: call.Name, Type: call.Type})
	}
	return columns
}

// NeedsAllOrNone reports whether a change must count in all its windows or in none. A slice
// has one least, greatest, first and last value, so it can't lose one for only some windows.
// Nor can it lose a member of a list.
func (s Spec) NeedsAllOrNone(shape *operator.Shape) bool {
	layout := aggregate.NewLayout(s.Calls, shape.Values, true)
	return shape.Retracts && !shape.Window.Single() && len(layout.Picks())+len(layout.Holistic) > 0
}

// New implements operator.Spec.
func (s Spec) New(env *operator.Env) operator.Operator {
	g := &groupBy{Env: env, calls: s.Calls, results: make([]value.Value, len(s.Calls))}
	g.state = groupstore.NewAggregates(env, groupstore.AggregatesSpec{
		Calls: s.Calls, Name: "state", Comment: "One row for each slice of time and key",
		Scope: groupstore.SliceColumn, HasFirstEnd: !env.Window.Single(),
		PacksDistinct: env.PacksDistinct && env.Window.Single() && !env.Retracts,
	})
	g.out = groupstore.NewPublisher(env, g.state)
	if !env.Window.Single() && len(g.state.Distinct) > 0 {
		g.overlapping = newOverlappingDistinct(env, s.Calls, g.state.Distinct)
	}
	return g
}

type groupBy struct {
	*operator.Env
	calls       []aggregate.Call
	state       *groupstore.Aggregates
	out         *groupstore.Publisher
	overlapping *overlappingDistinct // nil unless a window has several slices and a DISTINCT call
	results     []value.Value
}

func (g *groupBy) Tables() []*operator.Table {
	tables := g.state.Declared()
	if g.overlapping != nil {
		tables = append(tables, g.overlapping.steps.Table)
	}
	return tables
}

func (g *groupBy) Apply(changes operator.Buffer, now *operator.Time) error {
	parts := changes.(*buffer).Sorted()
	if err := g.merge(parts, now); err != nil {
		return err
	}
	published := g.Timeline.Published
	g.Timeline.Advance(now)

	// A window that is one slice is in memory now, as far as the changes have touched it.
	var (
		fromStore  []*groupstore.Delta
		fromMemory = map[int64]bool{}
		err        error
	)
	for _, part := range parts {
		delta := part.Groups
		switch end := g.Window.EndAfter(delta.Scope.ID); {
		case !g.Window.Single() || !delta.Merged:
			fromStore = append(fromStore, delta)
		case end <= published:
			err = g.correctFromMemory(delta)
		case end <= g.Timeline.Published && delta.Complete:
			fromMemory[delta.Scope.ID] = true
			err = g.publishFromMemory(delta)
		}
		if err != nil {
			return err
		}
	}
	if err := g.correctFromStore(fromStore, published); err != nil {
		return err
	}
	if err := g.publishFromStore(g.Timeline.EndsIn(published, g.Timeline.Published), false, fromMemory); err != nil {
		return err
	}
	return g.out.Finish()
}

// merge adds a buffer's parts to the state.
func (g *groupBy) merge(parts []*groupstore.Part, now *operator.Time) error {
	if len(parts) == 0 {
		return nil
	}
	starts := make([]int64, len(parts))
	for i, part := range parts {
		starts[i] = part.Groups.Scope.ID
	}
	g.Timeline.LastEnd = max(g.Timeline.LastEnd, g.Window.Ends(starts[len(starts)-1]).Last)
	stored, err := g.StoredSlices(starts)
	if err != nil {
		return err
	}
	due := g.Timeline.PublishedAt(now)
	for i, part := range parts {
		part.SetStored(stored[starts[i]].Rows, stored[starts[i]].Values)
		end := g.Window.EndAfter(starts[i])
		part.Groups.Closing = g.Window.Single() && g.Timeline.Published < end && end <= due
	}
	if g.overlapping == nil {
		err = g.state.Merge(parts, g.state.CountInGroups())
	} else {
		err = g.overlapping.merge(g.state, parts)
	}
	if err != nil {
		return err
	}
	counts := operator.SliceChanges{}
	for i, part := range parts {
		counts.Add(g.CountSlice(starts[i], part.Groups.Added, part.AddedValues()))
		part.DropValues() // publishing needs the memory
	}
	counts.Write(g.Store)
	return nil
}

// emit publishes a group's row, unless the group has no rows. distinct, if it isn't nil,
// has the partials of the DISTINCT calls. starts are those of the group's slices.
func (g *groupBy) emit(origin operator.Origin, state, distinct *aggregate.State, starts ...int64) {
	if state.Rows() <= 0 {
		return
	}
	err := g.state.Layout.Results(state, g.results)
	if err == nil && distinct != nil {
		err = g.overlapping.setResults(distinct, g.results)
	}
	if err != nil {
		g.out.Refuse(origin, err)
		return
	}
	g.out.Insert(origin, g.results, state, starts...)
}

func (g *groupBy) Republish() error {
	if err := g.publishFromStore(g.Timeline.EndsIn(windows.MinTime, g.Timeline.Published), true, nil); err != nil {
		return err
	}
	return g.out.Finish()
}

func (g *groupBy) Retry(origins []operator.Origin) error {
	stale := corrections{}
	for _, origin := range origins {
		stale.of(origin.Hash).addWindows(windows.Ends{First: origin.End, Last: origin.End})
	}
	if err := g.correct(stale); err != nil {
		return err
	}
	return g.out.Finish()
}

func (g *groupBy) Feeding(spans []windows.Span) ([]windows.Span, error) {
	return g.Timeline.Feeding(spans), nil
}

func (g *groupBy) Expire(horizon operator.Horizon) (operator.Expiry, error) {
	return g.ExpireSlices(horizon, func(held windows.Spans) (bool, error) {
		var more []bool
		for _, table := range g.state.Declared() {
			left, err := operator.DeleteTimes(g.Store, table, 0, held, horizon.Limit)
			if err != nil {
				return false, err
			}
			more = append(more, left)
		}
		if g.overlapping == nil || slices.Contains(more, true) {
			return slices.Contains(more, true), nil
		}
		return g.overlapping.purge(held, horizon.Limit)
	})
}

// OldTables implements operator.Upgrader. Format 1 lacked a table, and the others stay.
func (g *groupBy) OldTables() []*operator.Table { return nil }

// Upgrade implements operator.Upgrader.
func (g *groupBy) Upgrade() error {
	if g.overlapping == nil {
		return nil
	}
	return g.overlapping.countStoredValues()
}
