package pgstate

import (
	"slices"
	"time"

	"pgweir/internal/batch"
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
	every := min(retentionEvery, settings.Retention/4)
	if settings.Strict {
		every = min(every, time.Second)
	}
	if c.batch.Cut.Sub(s.retained) < every && !c.report.Finished || !caughtUp && !settings.Strict {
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
	rule, untouched := batch.Lateness(st.job.Settings, st.Stage, st.expired), st.job.Settings.Retention
	if st.window.Kind == windows.None || st.watermark == windows.Dawn || !rule.Strict && !caughtUp {
		return true, nil
	}
	passed := windows.Closed(st.watermark)
	if rule.Strict {
		passed, untouched = passed-rule.Allowed, 0
	}
	if st.inputs != nil {
		passed -= 2 // a session takes events until just after its end, and its row's time is just before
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
	if err := st.expire(c, reaches); err != nil {
		return false, err
	}
	if emptied, err := st.purge(c, held); err != nil || !emptied {
		return false, err
	}
	_, err = c.exec(fixed("drop slices"), st.job.Name, st.Stage.Number, starts)
	return len(starts) < slicesAtOnce, err
}

// expire records times at which events can no longer count. The stages that feed this
// one must refuse them too, or a window here would start again from nothing.
func (st *stage) expire(c *commit, spans []windows.Span) error {
	if len(spans) == 0 {
		return nil
	}
	expired := windows.Union(slices.Concat(st.expired, spans)).Limit(maxExpiredSpans)
	if st.job.Settings.Strict && !st.proctime {
		expired = windows.Spans{{Start: windows.Dawn, End: expired[len(expired)-1].End}}
	}
	if slices.Equal(expired, st.expired) {
		return nil
	}
	starts, ends := bounds(expired)
	if _, err := c.exec(fixed("write expired"), st.job.Name, st.Stage.Number, starts, ends); err != nil {
		return err
	}
	st.expired, st.expiries, st.loaded = expired, st.expiries+1, st.expiries+1
	for _, from := range st.upstream {
		if err := from.expire(c, from.feeding(spans)); err != nil {
			return err
		}
	}
	return nil
}

// feeding returns the times of the events whose windows have their last millisecond
// in spans. A session may have begun earlier, but then its own expiry covers it.
func (st *stage) feeding(spans []windows.Span) (feeding []windows.Span) {
	for _, span := range spans {
		if st.window.Kind == windows.Session {
			feeding = append(feeding, windows.Span{Start: span.Start - st.window.Size, End: span.End - st.window.Size + 1})
		} else if ends := st.endsIn(span.Start, st.endBy(span.End)); !ends.Empty() {
			feeding = append(feeding, st.extent(ends))
		}
	}
	return feeding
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
		}{st.state, st.values}), held)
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
