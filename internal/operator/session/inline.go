package session

import (
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// inline is the operator for sessions of one group each, whose partials are in their own rows.
type inline struct{ common }

func newInline(shared common) *inline {
	shared.sessions = newInlineTable(&shared)
	return &inline{shared}
}

func newInlineTable(c *common) *sessionTable {
	return newSessionTable(c.env, "One row for each session and key", c.env.Keys, groupstore.PartialColumns(c.layout))
}

func (o *inline) Tables() []*operator.Table { return []*operator.Table{o.sessions.Table} }

func (o *inline) NewBuffer() operator.Buffer { return newFragmentBuffer(o.layout, o.env.Shape) }

func (o *inline) Apply(changes operator.Buffer, now *operator.Time) error {
	timeline := o.env.Timeline
	m := newMerger(o, changes.(*fragmentBuffer).table)
	timeline.LastEnd = max(timeline.LastEnd, m.lastEnd)
	timeline.Advance(now)
	if len(m.fragments) == 0 && timeline.Progress == m.before {
		return nil
	}
	// The sessions that the changes touch are published as they are merged, so that those
	// which close at once are never read back.
	publishUntouched := func(s *session) {
		if !s.flushed && m.find(s) < 0 {
			o.emit(s.origin(), o.load(s.rest))
		}
	}
	if err := o.sessions.scan(o.closingScan(m.before), publishUntouched, o.env.Out.Pause); err != nil {
		return err
	}
	if err := m.run(); err != nil {
		return err
	}
	return o.findNextEnd()
}

func (o *inline) Expire(horizon operator.Horizon) (operator.Expiry, error) {
	return o.env.ExpireSlices(horizon, func(held windows.Spans) (bool, error) {
		return operator.DeleteTimes(o.env.Store, o.sessions.Table, byEnd, held, horizon.Limit)
	})
}

func (o *inline) Republish() error { return o.republish(o.sessions.scanAll(), o.canRepublish) }

func (o *inline) Retry(origins []operator.Origin) error {
	return o.republishOrigins(origins, o.canRepublish)
}

func (o *inline) republishOrigins(origins []operator.Origin, wanted func(*session) bool) error {
	scan := o.sessions.scanByHash()
	scan.Unbounded = true
	asked := map[place]bool{}
	for _, origin := range origins {
		if at := (place{origin.Hash, origin.End}); !asked[at] {
			asked[at] = true
			scan.Add(value.Int(at.hash), operator.Timestamp(at.end), operator.Timestamp(at.end))
		}
	}
	return o.republish(scan, wanted)
}

func (o *inline) republish(scan *operator.Scan, wanted func(*session) bool) error {
	samePlace := func(a, b *session) bool { return a.place() == b.place() }
	return o.sessions.scanInBatches(scan, wanted, func(batch []*session) error {
		for together := range operator.Runs(batch, samePlace) {
			for _, s := range together {
				origin := s.origin()
				origin.Replaces = true
				o.env.Out.Withdraw(origin)
				o.emit(origin, o.load(s.rest))
			}
			if err := o.env.Out.Pause(); err != nil {
				return err
			}
		}
		return nil
	})
}
