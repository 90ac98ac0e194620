package pgstate

import (
	"slices"
	"time"

	"pgweir/internal/ingest"
	"pgweir/windows"
)

const (
	retentionEvery = 10 * time.Second // at most, while there is nothing to delete
	slicesAtOnce   = 2000
	rowsAtOnce     = 2 * chunkRows
	// Past so many stretches of expired time, the nearest are joined.
	maxExpiredSpans = 10_000
)

// retain deletes some of the state that is past use. It comes back with every commit
// until there is none left.
func (s *Store) retain(c *commit) error {
	settings := s.job.Settings
	caughtUp := c.batch.CaughtUp && c.caughtUp(s.owner)
	strict := settings.Strict || slices.ContainsFunc(s.stages, func(st *stage) bool { return st.Stage.Final })
	every := min(retentionEvery, settings.Retention/4)
	if strict {
		every = min(every, time.Second)
	}
	if c.batch.Cut.Sub(s.retained) < every && !c.report.Finished || !caughtUp && !strict {
		return nil
	}
	done := true
	for _, st := range s.stages {
		finished, err := st.retain(c, caughtUp)
		if err != nil {
			return err
		}
		done = done && finished
	}
	if done {
		s.retained = c.batch.Cut
	}
	return nil
}

func (st *stage) retain(c *commit, caughtUp bool) (finished bool, err error) {
	rule, untouched := ingest.Lateness(st.job.Settings, st.Stage, st.expired), st.job.Settings.Retention
	if st.window.Kind == windows.None || st.watermark == windows.Dawn || !rule.Strict && !caughtUp {
		return true, nil
	}
	passed := windows.Closed(st.watermark)
	if rule.Strict {
		passed, untouched = passed-rule.Allowed, 0
	}
	switch {
	case st.inputs != nil:
		// A session takes events until just after its end, and its row's time is just before.
		passed = min(passed, st.firstToCome()) - 2
	case st.window.Kind == windows.Session:
		passed = min(passed-1, st.published) // an event at the watermark itself is in time
	}
	var (
		start         wall
		starts        []wall
		reach         windows.Span
		reaches, held []windows.Span
	)
	err = c.query(fixed("expire slices"), []any{st.job.Name, st.Stage.Number, wall(passed), untouched, slicesAtOnce},
		[]any{&start, (*wall)(&reach.Start), (*wall)(&reach.End)}, func() {
			starts, reaches = append(starts, start), append(reaches, reach)
			held = append(held, windows.Span{Start: int64(start), End: int64(start) + st.window.SliceSize()})
		})
	if err != nil || len(starts) == 0 {
		return true, err
	}
	if err := st.expire(c.session, reaches); err != nil {
		return false, err
	}
	if emptied, err := st.purge(c, held); err != nil || !emptied {
		return false, err
	}
	_, err = c.exec(fixed("drop slices"), st.job.Name, st.Stage.Number, starts)
	return len(starts) < slicesAtOnce, err
}

// firstToCome is a time that no row which an earlier stage has yet to publish is
// before. A stage whose source is idle may be far behind this one's watermark.
func (st *stage) firstToCome() int64 {
	first := windows.Forever
	for _, from := range st.upstream {
		switch first = min(first, from.firstToCome()); {
		case from.lastEnd <= from.published:
		case from.window.Kind == windows.Session:
			first = min(first, from.published)
		default:
			first = min(first, from.window.EndAfter(from.published)-1)
		}
	}
	return first
}

// isFinal reports whether a published window may have lost state, and so must be left
// as it is.
func (st *stage) isFinal(o origin) bool { return o.corrected && st.expired.Covers(o.Span) }

// expire records times at which events can no longer count. The stages that feed this
// one must refuse them too, or a window here would start again from nothing.
func (st *stage) expire(tx *session, spans []windows.Span) error {
	if len(spans) == 0 {
		return nil
	}
	expired := windows.Union(slices.Concat(st.expired, spans)).Limit(maxExpiredSpans)
	if ingest.Lateness(st.job.Settings, st.Stage, nil).Strict && !st.proctime {
		expired = windows.Spans{{Start: windows.Dawn, End: expired[len(expired)-1].End}}
	}
	grown := slices.DeleteFunc(slices.Clone(expired), st.expired.Covers)
	if len(grown) == 0 {
		return nil
	}
	starts, ends := bounds(expired)
	if _, err := tx.exec(fixed("write expired"), st.job.Name, st.Stage.Number, starts, ends); err != nil {
		return err
	}
	st.expired, st.expiries, st.loaded = expired, st.expiries+1, st.expiries+1
	for _, from := range st.upstream {
		feeding, err := from.feeding(tx, grown)
		if err == nil {
			err = from.expire(tx, feeding)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// feeding returns the times of the events that would change a window which has its
// last millisecond in spans.
func (st *stage) feeding(tx *session, spans []windows.Span) (feeding []windows.Span, err error) {
	if st.window.Kind == windows.Session {
		var reach windows.Span
		starts, ends := bounds(spans)
		err = tx.query(fixed("reach of sessions"), []any{st.job.Name, st.Stage.Number, starts, ends, millis(st.window.Size), millis(st.window.SliceSize())},
			[]any{(*wall)(&reach.Start), (*wall)(&reach.End)}, func() { feeding = append(feeding, reach) })
		return feeding, err
	}
	for _, span := range spans {
		if ends := st.endsIn(span.Start, st.endBy(span.End)); !ends.Empty() {
			feeding = append(feeding, windows.Span{Start: max(st.extent(ends).Start, windows.Dawn), End: ends.Last})
		}
	}
	return feeding, nil
}

// expireOrphans is for a Top-N whose rows an edit is about to replace. It makes final
// the windows with a row that retention keeps from being made again.
func (st *stage) expireOrphans(tx *session) error {
	var start int64
	var spans []windows.Span
	err := tx.query(st.state.sql("slices of expired origins"), []any{st.job.Name}, []any{(*wall)(&start)},
		func() { spans = append(spans, st.window.Reach(start)) })
	if err != nil {
		return err
	}
	return st.expire(tx, spans)
}

// purge deletes a bounded number of the rows of some slices, and reports whether that
// was all. It keeps up with however many a commit writes.
func (st *stage) purge(c *commit, held []windows.Span) (emptied bool, err error) {
	limit := int64(rowsAtOnce + c.written)
	emptied = true
	run := func(sql string, spans []windows.Span, more ...any) {
		if err != nil {
			return
		}
		var deleted int64
		starts, ends := bounds(windows.Union(slices.Clone(spans)))
		deleted, err = c.exec(sql, append([]any{starts, ends, limit}, more...)...)
		emptied = emptied && deleted < limit
	}
	windowEnds := slices.Clone(held)
	if st.window.Kind == windows.Session {
		run(render("purge sessions", struct {
			State  *stateTable
			Values []*stateTable
			Keys   []column
		}{st.state, st.values, st.state.Keys[:st.Stage.Partition]}), held)
	} else {
		for _, table := range append([]*stateTable{st.state}, st.values...) {
			run(table.sql("purge"), held)
		}
		for i, slice := range held {
			ends := st.window.Ends(slice.Start)
			windowEnds[i] = windows.Span{Start: ends.First, End: ends.Last + 1}
		}
	}
	if out, ok := st.out.outlet.(*ledgerOutlet); ok {
		run(out.sql("purge ledger"), windowEnds, st.Stage.Number)
	}
	return emptied, err
}
