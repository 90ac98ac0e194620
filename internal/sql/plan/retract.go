package plan

import (
	"slices"

	"pgweir/internal/source"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/windows"
)

// An UPDATE or DELETE takes a row back by sending it again. That is right only
// if the second trip ends where the first did, and if the end can undo it.

func cannotRetract(pos syntax.Pos, r *reader, reason string) error {
	return pos.Errorf("%s is a table of changes, but %s; if its rows are never updated or deleted, give it the option 'pgweir.append-only' = 'true'", r.Name, reason)
}

// unrepeatable says why expressions may give another value the second time, or returns "".
func (f *draft) unrepeatable(exprs []*expr.Expr) string {
	r := f.reader
	for _, e := range exprs {
		if refersTo(e, func(id int) bool { return id == r.timeID() }) && r.time != nil {
			if reason := f.unrepeatable([]*expr.Expr{r.time}); reason != "" {
				return reason
			}
		}
		if e.Volatile() {
			return "the clock or a random value would differ when a row is taken back"
		}
		if refersTo(e, func(id int) bool { return id >= r.first && id < r.timeID() && r.stored[id-r.first].Metadata != "" }) {
			return "the METADATA of the message that takes a row back is not that of the row"
		}
		for _, s := range f.steps {
			if !refersTo(e, func(id int) bool {
				return slices.ContainsFunc(s.adds, func(c *expr.Expr) bool { return c.Index == id })
			}) {
				continue
			}
			if _, ok := s.Step.(*Lookup); ok {
				return lookupDiffers
			}
			if reason := f.unrepeatable(s.expressions()); reason != "" {
				return reason
			}
		}
	}
	return ""
}

const lookupDiffers = "a lookup may find something else when a row is taken back (join after the GROUP BY instead)"

func (p *planner) checkRetraction(g *grouping, stage *stageDraft, s shape) error {
	for _, f := range stage.inputs {
		if f.reader == nil || !f.reader.Retracts {
			continue
		}
		// Whether a Postgres table had earlier rows shows only at the first start.
		if start := f.reader.Start; f.reader.CDC == nil && start.Mode != source.FromEarliest && (start.Mode != source.FromGroup || start.OrLatest) {
			return cannotRetract(g.pos, f.reader, "it starts in the middle of its topic, so it could take back rows that it never counted (start at 'earliest-offset')")
		}
		if s.spec.Kind == windows.Session {
			return cannotRetract(s.pos, f.reader, "a row can't be taken out of a SESSION")
		}
		for _, call := range g.aggregates {
			if !aggregate.Retracts(call.function) {
				return cannotRetract(call.pos, f.reader, "a value can't be taken out of "+call.function)
			}
		}
		if slices.ContainsFunc(f.steps, func(s step) bool { _, ok := s.Step.(*Lookup); return ok }) {
			return cannotRetract(g.pos, f.reader, lookupDiffers)
		}
		if reason := f.unrepeatable(f.expressions()); reason != "" {
			return cannotRetract(g.pos, f.reader, reason)
		}
	}
	return nil
}

// checkMirror checks a flow that takes changes straight to a sink.
func (p *planner) checkMirror(f *draft, sink *Sink) error {
	if f.reader == nil || !f.reader.Retracts {
		return nil
	}
	takesChanges := sink.Topic != nil && sink.Topic.Changes
	if !takesChanges && (sink.Key == nil || sink.appendOnly()) {
		return cannotRetract(p.at, f.reader, "only a jdbc or upsert-kafka table with a PRIMARY KEY, or a kafka table in debezium-json, can follow updates and deletes")
	}
	deciding := pick(f.columns, sink.Key)
	if sink.Key == nil {
		deciding = slices.Clone(f.columns) // the whole row says which one is taken back
	}
	for _, s := range f.steps {
		if filter, ok := s.Step.(*Filter); ok {
			deciding = append(deciding, filter.Condition)
		}
	}
	if reason := f.unrepeatable(deciding); reason != "" {
		return cannotRetract(p.at, f.reader, reason)
	}
	return nil
}
