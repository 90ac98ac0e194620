// Package session is GROUP BY over SESSION windows. The rows of a partition that are no more
// than a gap apart make one session, and sessions that come to touch are merged. A session
// that has been published stays so, even if a late event opens it again.
//
// The table "state" has a row for each session. Where the aggregates are kept depends on
// the query:
//
//   - inline: the session is a single group, and its partials are in its own row.
//   - numbered: with DISTINCT, lists or percentiles, keys beyond PARTITION BY, or rows that can be
//     taken back, the session's row has a number, and its groups and values are kept under that.
package session

import (
	"math"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Spec describes an aggregation by session.
type Spec struct {
	Calls []aggregate.Call
	// Partition is how many of the first Keys share their sessions.
	Partition int
}

// Kind implements operator.Spec.
func (Spec) Kind(*operator.Shape) string { return windows.Session.String() }

// Columns implements operator.Spec: the window, the keys, then the aggregates.
func (s Spec) Columns(shape *operator.Shape) []value.Field {
	columns := shape.GroupFields()
	for _, call := range s.Calls {
		columns = append(columns, value.Field{Name: call.Name, Type: call.Type})
	}
	return columns
}

// New implements operator.Spec.
func (s Spec) New(env *operator.Env) operator.Operator {
	layout := groupstore.NewLayout(env, s.Calls)
	shared := common{
		env: env, spec: s, layout: layout, state: layout.NewState(), results: make([]value.Value, len(s.Calls)),
	}
	if s.Partition == len(env.Keys) && len(layout.Distinct)+len(layout.Holistic) == 0 && !env.Retracts {
		shared.out = groupstore.NewPublisher(env, nil)
		return newInline(shared)
	}
	return newNumbered(shared)
}

// common is the part of the operator that doesn't depend on where the aggregates are kept.
type common struct {
	env      *operator.Env
	spec     Spec
	layout   *aggregate.Layout
	sessions *sessionTable
	out      *groupstore.Publisher

	state   aggregate.State // the partials that load read last
	results []value.Value
}

// load reads stored partials. The state lasts until the next call.
func (c *common) load(partials []value.Value) *aggregate.State {
	c.layout.Load(&c.state, partials)
	return &c.state
}

// emit publishes a group's row. A numbered session gives its number.
func (c *common) emit(origin operator.Origin, state *aggregate.State, number ...int64) {
	if err := c.layout.Results(state, c.results); err != nil {
		c.out.Refuse(origin, err)
		return
	}
	c.out.Insert(origin, c.results, state, number...)
}

// canRepublish reports whether a session is in the result and still has all its state.
func (c *common) canRepublish(s *session) bool {
	return s.isPublished(c.env.Timeline.Published) && !c.env.Timeline.IsFinal(s.Span)
}

// closingScan asks for the sessions that have become due since the timeline stood at before.
func (c *common) closingScan(before operator.Progress) *operator.Scan {
	scan := c.sessions.scanByEnd()
	scan.Unbounded = true
	if due := c.env.Timeline.Published; due > before.Published && before.LastEnd > before.Published {
		scan.Add(operator.Timestamp(before.Published+1), operator.Timestamp(due))
	}
	return scan
}

// findNextEnd tells the timeline when the first open session ends.
func (c *common) findNextEnd() error {
	timeline := c.env.Timeline
	timeline.NextEnd = windows.MaxTime
	if timeline.LastEnd <= timeline.Published {
		return nil
	}
	scan := c.sessions.scanByEnd()
	scan.Limit = 1
	scan.Add(operator.Timestamp(timeline.Published+1), operator.Timestamp(windows.MaxTime))
	return c.sessions.scan(scan, func(first *session) { timeline.NextEnd = first.End }, nil)
}

// Feeding returns the times of the events that make or join a session that ends in the spans.
func (c *common) Feeding(spans []windows.Span) ([]windows.Span, error) {
	window := c.env.Window
	var feeding []windows.Span
	for _, span := range spans {
		starts := windows.Spans{{Start: span.Start - window.SliceSize() + 1, End: span.End + 1}}
		filed, err := c.env.Store.ListSlices(starts, math.MaxInt32)
		if err != nil {
			return nil, err
		}
		times := window.SessionReach(span)
		for _, slice := range filed {
			times.Start = min(times.Start, slice.Reach.Start)
		}
		times.Start = max(times.Start, windows.MinTime)
		feeding = append(feeding, times)
	}
	return feeding, nil
}
