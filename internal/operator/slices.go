package operator

import (
	"cmp"
	"maps"
	"slices"

	"pgweir/internal/budget"
	"pgweir/windows"
)

// SliceChanges collects what an operator changes in its index of slices.
type SliceChanges map[int64]Slice

// Add counts rows that a slice has gained or lost.
func (c SliceChanges) Add(change Slice) {
	if earlier, ok := c[change.Start]; ok {
		change.Rows += earlier.Rows
		change.Values += earlier.Values
		change.Reach = change.Reach.Join(earlier.Reach)
		change.Corrected = change.Corrected || earlier.Corrected
	}
	c[change.Start] = change
}

// Write gives the changes to the store.
func (c SliceChanges) Write(store Store) {
	if len(c) > 0 {
		store.TouchSlices(slices.SortedFunc(maps.Values(c), func(a, b Slice) int { return cmp.Compare(a.Start, b.Start) }))
	}
}

// ExpireSlices is Operator.Expire for state that is filed under slices. purge deletes up to
// the horizon's limit of the rows in some slices, and reports whether more may be left.
func (e *Env) ExpireSlices(horizon Horizon, purge func(held windows.Spans) (more bool, err error)) (Expiry, error) {
	length := e.Window.SliceSize()
	if e.worksByRow() {
		length = RowSlice
	}
	return e.ExpireSlicesOf(length, horizon, purge)
}

// worksByRow reports whether the operator files rows by their own time, and not by windows.
func (e *Env) worksByRow() bool { return e.Weighted || e.Tallies }

// ExpireSlicesOf is ExpireSlices for slices of any length, in milliseconds.
func (e *Env) ExpireSlicesOf(length int64, horizon Horizon, purge func(held windows.Spans) (more bool, err error)) (Expiry, error) {
	const slicesAtOnce = 2000
	if horizon.Passed == windows.MinTime {
		return Expiry{}, nil
	}
	expired, err := e.Store.ExpireSlices(horizon.Passed, horizon.Untouched, slicesAtOnce)
	if err != nil || len(expired) == 0 {
		return Expiry{}, err
	}
	var (
		expiry Expiry
		starts []int64
		held   []windows.Span
	)
	for _, slice := range expired {
		span := windows.Span{Start: slice.Start, End: slice.Start + length}
		starts = append(starts, slice.Start)
		held = append(held, span)
		expiry.Times = append(expiry.Times, slice.Reach)
		switch {
		case e.worksByRow(): // a row's origin ends just after its time
			span = windows.Span{Start: span.Start + 1, End: span.End + 1}
		case e.Window.Kind != windows.Session: // a session is filed under the slice that it ends in
			ends := e.Window.Ends(slice.Start)
			span = windows.Span{Start: ends.First, End: ends.Last + 1}
		}
		expiry.Ends = append(expiry.Ends, span)
	}
	expiry.More, err = purge(windows.Union(held))
	if err != nil || expiry.More {
		return expiry, err
	}
	e.Store.DropSlices(starts)
	expiry.More = len(starts) == slicesAtOnce
	return expiry, nil
}

// DeleteTimes deletes up to limit rows whose time is in the spans, from a table with an
// index that begins with that time. It reports whether more may be left.
func DeleteTimes(store Store, table *Table, index int, spans windows.Spans, limit int) (more bool, err error) {
	scan := &Scan{Table: table, Index: index, Between: true}
	for _, span := range spans {
		scan.Add(Timestamp(span.Start), Timestamp(span.End-1))
	}
	deleted, err := store.Delete(scan, limit)
	return deleted == limit, err
}

// CountSlice returns the change of a slice on the grid of the operator's windows.
func (e *Env) CountSlice(start, rows, values int64) Slice {
	slice := Slice{Start: start, Reach: e.Window.Reach(start), Rows: rows, Values: values}
	if e.OnUpdate {
		slice.Corrected = slice.Reach.End <= windows.Closed(e.Timeline.Watermark)
	} else {
		slice.Corrected = start < e.Timeline.Published
	}
	return slice
}

// StoredSlices returns the index's entries for some starts.
func (e *Env) StoredSlices(starts []int64) (map[int64]Slice, error) {
	found, err := e.Store.FindSlices(starts)
	byStart := make(map[int64]Slice, len(found))
	for _, slice := range found {
		byStart[slice.Start] = slice
	}
	return byStart, err
}

// SlicesWithin returns the slices of an ordered list that start within a span.
func SlicesWithin(list []Slice, span windows.Span) []Slice {
	before := func(t int64) int {
		i, _ := slices.BinarySearchFunc(list, t, func(s Slice, t int64) int { return cmp.Compare(s.Start, t) })
		return i
	}
	return list[before(span.Start):before(span.End)]
}

// EachPageOfWindows calls visit for some windows on the grid, a page at a time, with the
// stored slices that those hold. It leaves out stretches of time that have none.
func (e *Env) EachPageOfWindows(ends windows.Ends, visit func(windows.Ends, []Slice) error) error {
	// With so many slices, a page holds at least one whole window.
	limit := budget.ChunkRows + 2*int(e.Window.Size/e.Window.SliceSize())
	for !ends.Empty() {
		list, err := e.Store.ListSlices(windows.Spans{e.Window.Extent(ends)}, limit)
		if err != nil || len(list) == 0 {
			return err
		}
		page := ends
		if len(list) == limit {
			page.Last = min(ends.Last, e.Timeline.EndBy(list[limit-1].Start))
		}
		if err := visit(page, SlicesWithin(list, e.Window.Extent(page))); err != nil {
			return err
		}
		ends.First = e.Window.EndAfter(page.Last)
	}
	return nil
}

// SlicesAdmitted is Buffer.Admitted for one slice on the grid, whose changes count from firstEnd on.
func SlicesAdmitted(window windows.Spec, rule *windows.Lateness, watermark, start, firstEnd int64) bool {
	firstLive, live := rule.Live(window, start, watermark)
	return live && firstLive <= firstEnd
}
