package pgstate

import (
	"maps"
	"slices"

	"pgweir/internal/groups"
	"pgweir/windows"
)

// request asks for some windows to be read from the state and published. It covers
// all keys with a hash or none, since that is how earlier rows are found.
type request struct {
	probes    *probes
	ends      []windows.Ends // for all hashes, or
	changes   changes        // for each
	corrected bool
}

// endsFor returns the windows wanted for a hash, in order.
func (r *request) endsFor(hash int64) []windows.Ends {
	if r.changes != nil {
		return r.changes[hash].ends
	}
	return r.ends
}

// changes lists, by hash, the published windows that are no longer true.
type changes map[int64]*change

type change struct {
	keys [][]byte // known even if their state is gone, so that their rows can go too
	ends []windows.Ends
}

func (c changes) add(hash int64, key []byte, ends windows.Ends) {
	if c[hash] == nil {
		c[hash] = &change{}
	}
	known := c[hash]
	known.ends = append(known.ends, ends)
	if key != nil && !slices.ContainsFunc(known.keys, func(k []byte) bool { return string(k) == string(key) }) {
		known.keys = append(known.keys, key)
	}
}

// correctSheets publishes again the windows that hold the sheets' touched groups. It
// lists the changes for a share of the hashes at a time.
func (st *stage) correctSheets(c *commit, sheets []*sheet) error {
	published := func(s *sheet) windows.Ends {
		return st.window.Ends(s.part.Start).Within(windows.Ends{First: s.part.FirstEnd, Last: st.stored.published})
	}
	var touched int64
	var rests [][]groups.Ranked
	sheets = slices.DeleteFunc(slices.Clone(sheets), func(s *sheet) bool { return published(s).Empty() })
	for _, s := range sheets {
		st.state.sort(s)
		touched, rests = touched+int64(s.touched), append(rests, s.order)
	}
	shares := touched/(4*chunkRows) + 1
	for share := range shares {
		changes, limit := changes{}, (share+1)*(groups.Hashes/shares+1)
		for i, s := range sheets {
			for ends := published(s); len(rests[i]) > 0 && groupHash(rests[i][0]) < limit; rests[i] = rests[i][1:] {
				if r := rests[i][0]; r.Entry() < s.touched {
					changes.add(groupHash(r), s.Key([]byte{}, r.Entry()), ends)
				}
			}
		}
		if err := st.correct(c, changes); err != nil {
			return err
		}
	}
	return nil
}

// extent returns the time that some windows cover.
func (st *stage) extent(ends windows.Ends) windows.Span {
	return windows.Span{Start: st.window.Start(ends.First), End: ends.Last}
}

// correct publishes again the windows that have changed.
func (st *stage) correct(c *commit, all changes) error {
	if len(all) == 0 {
		return nil
	}
	var needed []windows.Span
	for _, change := range all {
		spans := make([]windows.Span, len(change.ends))
		for i, ends := range change.ends {
			spans[i] = windows.Span{Start: ends.First, End: ends.Last}
		}
		change.ends = change.ends[:0]
		for _, span := range windows.Union(spans) {
			ends := windows.Ends{First: span.Start, Last: span.End}
			change.ends, needed = append(change.ends, ends), append(needed, st.extent(ends))
		}
	}
	stored, err := st.listSlices(c, windows.Union(needed))
	if err != nil {
		return err
	}
	r := &request{probes: newProbes(), changes: changes{}, corrected: true}
	hashes := slices.Sorted(maps.Keys(all))
	for i, hash := range hashes {
		r.changes[hash], needed = all[hash], needed[:0]
		for _, ends := range all[hash].ends {
			needed = append(needed, st.extent(ends))
		}
		for _, span := range windows.Union(needed) {
			for _, slice := range within(stored, span) {
				r.probes.one(0, slice.start, hash, 1)
			}
		}
		if i == len(hashes)-1 || r.probes.rows+int64(len(r.changes)) >= chunkRows {
			if err := st.serve(c, r); err != nil {
				return err
			}
			r.changes = changes{}
		}
	}
	return nil
}

// publishAll publishes every group of some windows, except those that are the
// slices in done. It reads a bounded number of rows at a time: a stretch of time,
// and of that a share of the hashes.
func (st *stage) publishAll(c *commit, ends windows.Ends, corrected bool, done map[int64]bool) error {
	if ends.Empty() {
		return nil
	}
	all, err := st.listSlices(c, windows.Spans{st.extent(ends)})
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(s sliceCount) bool { return done[s.start] })
	for !ends.Empty() {
		rest := within(all, st.extent(ends))
		if len(rest) == 0 {
			return nil
		}
		stretch := windows.Ends{First: ends.First, Last: min(ends.Last, st.stretchEnd(rest, ends.First))}
		if err := st.publishStretch(c, stretch, within(rest, st.extent(stretch)), corrected); err != nil {
			return err
		}
		ends.First = st.window.EndAfter(stretch.Last)
	}
	return nil
}

// stretchEnd returns the last window to publish together with the first. Windows
// that overlap go at least a window's length at a time, so that no slice is read
// more than twice.
func (st *stage) stretchEnd(list []sliceCount, firstEnd int64) int64 {
	end := max(firstEnd, st.window.EndAfter(list[0].start))
	if !st.window.Single() {
		end += st.window.Size
	}
	var rows int64
	for _, slice := range list {
		if rows += slice.rows + 1; rows > chunkRows && slice.start >= end {
			return slice.start
		}
	}
	return windows.Forever
}

func (st *stage) publishStretch(c *commit, ends windows.Ends, list []sliceCount, corrected bool) error {
	var rows int64
	for _, slice := range list {
		rows += slice.rows
	}
	if st.inputs != nil {
		rows *= max(st.window.Size/st.window.Stride(), 1) // it keeps a group for each window
	}
	// Each share costs a probe for each slice, and should find a few rows with it.
	shares := rows/max(2*chunkRows, 8*int64(len(list))) + 1
	r := &request{probes: newProbes(), ends: []windows.Ends{ends}, corrected: corrected}
	for i := range shares {
		for _, slice := range list {
			r.probes.share(0, slice.start, groups.Hashes, i, shares, slice.rows)
		}
		if err := st.serve(c, r); err != nil {
			return err
		}
	}
	return nil
}

func (st *stage) serve(c *commit, r *request) error {
	if st.inputs != nil {
		return st.recompute(c, r)
	}
	return st.sweep(c, r)
}
