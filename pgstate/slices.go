package pgstate

import (
	"cmp"
	"maps"
	"slices"

	"pgweir/internal/groups"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// sliceCount is how many rows a slice has, or how many more it gets.
type sliceCount struct {
	start        int64
	rows, values int64
	reach        windows.Span
}

// tally collects what a commit changes in the index of slices.
type tally map[int64]*sliceCount

func (t tally) add(start int64, reach windows.Span, rows, values int64) {
	count := t[start]
	if count == nil {
		count = &sliceCount{start: start, reach: reach}
		t[start] = count
	}
	count.rows, count.values, count.reach = count.rows+rows, count.values+values, count.reach.Join(reach)
}

// touch stores a tally, and marks its slices as in use.
func (st *stage) touch(c *commit, t tally) {
	if len(t) == 0 {
		return
	}
	var starts, reachStarts, reachEnds, emptied []wall
	var rows, values []int64
	var corrected []bool
	for _, start := range slices.Sorted(maps.Keys(t)) {
		count := t[start]
		starts, rows, values = append(starts, wall(start)), append(rows, count.rows), append(values, count.values)
		reachStarts, reachEnds = append(reachStarts, wall(count.reach.Start)), append(reachEnds, wall(count.reach.End))
		corrected = append(corrected, st.isCorrected(count))
		if count.rows <= 0 && st.window.Kind == windows.Session {
			emptied = append(emptied, wall(start))
		}
	}
	if len(emptied) > 0 {
		c.final.Queue(fixed("drop empty slices"), st.job.Name, st.Stage.Number, emptied)
	}
	c.later(fixed("touch slices"), st.job.Name, st.Stage.Number, starts, reachStarts, reachEnds, rows, values, corrected)
}

// isCorrected reports whether touching a slice changes a result that had been given.
func (st *stage) isCorrected(slice *sliceCount) bool {
	if st.updating || st.window.Kind == windows.Session {
		return slice.reach.End <= windows.Closed(st.stored.watermark)
	}
	return slice.start < st.stored.published
}

// listSlices returns the slices that start within spans, in order.
func (st *stage) listSlices(c *commit, spans windows.Spans) (list []sliceCount, err error) {
	var row sliceCount
	starts, ends := bounds(spans)
	err = c.query(fixed("list slices"), []any{st.job.Name, st.Stage.Number, starts, ends},
		[]any{(*wall)(&row.start), &row.rows, &row.values}, func() { list = append(list, row) })
	return list, err
}

// within returns the slices of an ordered list that start within a span.
func within(list []sliceCount, span windows.Span) []sliceCount {
	before := func(t int64) int {
		i, _ := slices.BinarySearchFunc(list, t, func(s sliceCount, t int64) int { return cmp.Compare(s.start, t) })
		return i
	}
	return list[before(span.Start):before(span.End)]
}

// commitSlices is the commit of TUMBLE, HOP, CUMULATE and of no window.
func (st *stage) commitSlices(c *commit, partials *groups.Partials) error {
	sheets, err := st.mergeSlices(c, partials)
	if err != nil {
		return err
	}
	st.advance(c)
	fresh := st.endsIn(st.stored.published, st.published)
	if !st.window.Single() {
		if err := st.correctSheets(c, sheets); err != nil {
			return err
		}
		return st.publishAll(c, fresh, false, nil)
	}

	// A window that is one slice is in memory now, as far as the batch changed it.
	done := map[int64]bool{}
	for _, s := range sheets {
		switch end := st.window.Ends(s.part.Start).First; {
		case end <= st.stored.published:
			err = st.correctSheet(s)
		case end <= st.published && s.whole:
			done[s.part.Start], err = true, st.publishSheet(s)
		}
		if err != nil {
			return err
		}
	}
	return st.publishAll(c, fresh, false, done)
}

// mergeSlices adds a batch's partials to the state.
func (st *stage) mergeSlices(c *commit, partials *groups.Partials) ([]*sheet, error) {
	if len(partials.Parts) == 0 {
		return nil, nil
	}
	parts := slices.SortedFunc(maps.Values(partials.Parts), func(a, b *groups.Part) int { return cmp.Compare(a.Start, b.Start) })
	var starts []wall
	for _, part := range parts {
		starts, st.lastEnd = append(starts, wall(part.Start)), max(st.lastEnd, st.window.Ends(part.Start).Last)
	}
	var row sliceCount
	stored := map[int64]sliceCount{}
	err := c.query(fixed("find slices"), []any{st.job.Name, st.Stage.Number, starts},
		[]any{(*wall)(&row.start), &row.rows, &row.values}, func() { stored[row.start] = row })
	if err != nil {
		return nil, err
	}

	counts, sheets := tally{}, make([]*sheet, len(parts))
	for set, table := range st.values {
		for i, part := range parts {
			sheets[i] = newSheet(part, part.Values[set], stored[part.Start].values)
		}
		if err := table.merge(c, sheets, st.countDistinct(set)); err != nil {
			return nil, err
		}
		for _, s := range sheets {
			counts.add(s.part.Start, st.window.Reach(s.part.Start), 0, s.added)
			s.part.Values[set] = nil
		}
	}
	for i, part := range parts {
		sheets[i] = newSheet(part, part.Groups, stored[part.Start].rows)
		// What a sheet reads stays in memory.
		sheets[i].whole = sheets[i].whole && sheets[i].rows <= int64(chunkRows+part.Groups.Len()/4)
	}
	if err := st.state.merge(c, sheets, nil); err != nil {
		return nil, err
	}
	for _, s := range sheets {
		counts.add(s.part.Start, st.window.Reach(s.part.Start), s.added, 0)
	}
	st.touch(c, counts)
	return sheets, nil
}

// countDistinct returns what keeps a DISTINCT aggregate up to date as values come
// and go. Where a window spans slices, that can only be done as it is published.
func (st *stage) countDistinct(set int) func(*sheet, int, int64, int64) {
	if !st.window.Single() {
		return nil
	}
	var (
		key      []byte
		state    aggregate.State
		distinct = st.Distinct[set]
		args     = make([]value.Value, len(distinct.Codec))
	)
	return func(s *sheet, entry int, before, after int64) {
		if weight := min(max(after, 0), 1) - min(max(before, 0), 1); weight != 0 {
			key = s.Key(key[:0], entry)
			length := st.Key.Decode(key, nil)
			distinct.Codec.Decode(key[length:], args)
			s.part.Groups.State(s.part.Groups.Lookup(key[:length]), &state)
			st.Layout.AddDistinct(&state, distinct.Call, args[0], weight)
		}
	}
}

// publishSheet publishes a whole window from memory, for the first time.
func (st *stage) publishSheet(s *sheet) error {
	var (
		key   []byte
		state aggregate.State
	)
	s.order = s.Sort(s.order, st.Key.Natural(s.Table))
	o := origin{Span: st.window.Reach(s.part.Start)}
	for i, r := range s.order {
		s.WarmAhead(s.order, i)
		key = s.Key(key[:0], r.Entry())
		s.State(r.Entry(), &state)
		o.hash = groups.Hash(key)
		st.out.group(o, key, &state)
		if err := st.out.pause(); err != nil {
			return err
		}
	}
	return nil
}

// correctSheet publishes from memory the groups of a window that have changed.
func (st *stage) correctSheet(s *sheet) error {
	var (
		key   []byte
		state aggregate.State
	)
	st.state.sort(s)
	o := origin{Span: st.window.Reach(s.part.Start), corrected: true}
	for run := range runs(s.order, func(a, b groups.Ranked) bool { return groupHash(a) == groupHash(b) }) {
		if !slices.ContainsFunc(run, func(r groups.Ranked) bool { return r.Entry() < s.touched }) {
			continue
		}
		o.hash = groupHash(run[0])
		earlier := slices.ContainsFunc(run, func(r groups.Ranked) bool { return s.stored(r.Entry()) })
		for _, r := range run {
			key = s.Key(key[:0], r.Entry())
			s.State(r.Entry(), &state)
			if earlier {
				st.out.clear(o, key)
			}
			o.replaces = s.stored(r.Entry())
			st.out.group(o, key, &state)
		}
		if err := st.out.pause(); err != nil {
			return err
		}
	}
	return nil
}

// runs yields the stretches of a list whose items are the same as their first.
func runs[T any](list []T, same func(a, b T) bool) func(func([]T) bool) {
	return func(yield func([]T) bool) {
		for len(list) > 0 {
			n := 1
			for n < len(list) && same(list[0], list[n]) {
				n++
			}
			if !yield(list[:n]) {
				return
			}
			list = list[n:]
		}
	}
}
