package operator

import (
	"cmp"
	"maps"
	"slices"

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
	const slicesAtOnce = 2000
	if e.Window.Kind == windows.None {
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
		span := windows.Span{Start: slice.Start, End: slice.Start + e.Window.SliceSize()}
		starts = append(starts, slice.Start)
		held = append(held, span)
		expiry.Times = append(expiry.Times, slice.Reach)
		// A session is filed under the slice that it ends in.
		if e.Window.Kind != windows.Session {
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
