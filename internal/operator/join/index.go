package join

import (
	"maps"
	"slices"

	"pgweir/internal/operator"
	"pgweir/windows"
)

// sliceIndex is the stage's index of slices, as one call of the operator reads and changes it.
// A slice's Rows counts the left side's pages, and its Values the right side's.
type sliceIndex struct {
	env     *operator.Env
	stored  map[int64]operator.Slice // those that have been asked for, as they were before the call
	changes operator.SliceChanges
}

func newSliceIndex(env *operator.Env) *sliceIndex {
	return &sliceIndex{env: env, stored: map[int64]operator.Slice{}, changes: operator.SliceChanges{}}
}

// load reads those of the slices that some places lie in which it hasn't read yet.
func (x *sliceIndex) load(places []place) error {
	var unknown []int64
	for _, p := range places {
		if _, known := x.stored[p.slice]; !known {
			x.stored[p.slice] = operator.Slice{}
			unknown = append(unknown, p.slice)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	found, err := x.env.StoredSlices(unknown)
	maps.Copy(x.stored, found)
	return err
}

// pages returns how many pages a side has in a slice that has been loaded.
func (x *sliceIndex) pages(side int, slice int64) int64 {
	if side == LeftSide {
		return x.stored[slice].Rows + x.changes[slice].Rows
	}
	return x.stored[slice].Values + x.changes[slice].Values
}

// write stores the changes, and forgets what has been read.
func (x *sliceIndex) write() {
	x.changes.Write(x.env.Store)
	x.env.Store.DropEmptySlices(slices.DeleteFunc(slices.Sorted(maps.Keys(x.changes)), func(slice int64) bool {
		return x.changes[slice].Rows+x.changes[slice].Values >= 0
	}))
	clear(x.stored)
	clear(x.changes)
}

// countPages notes that a side has gained or lost pages in a slice.
func (j *join) countPages(side int, slice, pages int64) {
	change := operator.Slice{Start: slice, Reach: windows.Span{Start: windows.MinTime, End: windows.MaxTime}}
	if j.times != nil {
		change.Reach = j.times.widen(j.times.spanOf(slice))
		change.Corrected = j.times.Window && slice < j.Timeline.Published
	}
	if side == LeftSide {
		change.Rows = pages
	} else {
		change.Values = pages
	}
	j.index.changes.Add(change)
}
