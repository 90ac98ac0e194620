package groupby

import (
	"pgweir/internal/operator"
	"pgweir/windows"
)

// request asks for some windows to be read from the state and published. It covers all the
// keys with a hash or none, since rows are withdrawn by hash.
type request struct {
	ranges []*hashRange     // in order
	slices []operator.Slice // the stored ones that the windows hold, in order
	again  bool             // the windows have been published before
}

// hashRange is the windows that are wanted for some hashes.
type hashRange struct {
	low, high int64
	ends      []windows.Ends // in order
	changed   []*changedKey  // in a correction, whose ranges are one hash each
}

// halves splits a request that has too much state to hold: by hash if it can, and otherwise
// by time. It returns nil for one window of one hash.
func (r *request) halves(window windows.Spec) []*request {
	with := func(ranges ...*hashRange) *request { return &request{ranges: ranges, slices: r.slices, again: r.again} }
	if middle := len(r.ranges) / 2; middle > 0 {
		return []*request{with(r.ranges[:middle]...), with(r.ranges[middle:]...)}
	}
	first, second := *r.ranges[0], *r.ranges[0]
	ends := first.ends
	switch count := (ends[0].Last-ends[0].First)/window.Stride() + 1; {
	case first.low < first.high:
		first.high = (first.low + first.high) / 2
		second.low = first.high + 1
	case len(ends) > 1:
		first.ends = ends[:len(ends)/2]
		second.ends = ends[len(ends)/2:]
	case count > 1:
		middle := ends[0].First + count/2*window.Stride()
		first.ends = []windows.Ends{{First: ends[0].First, Last: middle - window.Stride()}}
		second.ends = []windows.Ends{{First: middle, Last: ends[0].Last}}
	default:
		return nil
	}
	return []*request{with(&first), with(&second)}
}

// sharedTime returns the time that all of a request's windows hold, if it is for one hash and
// one run of windows. The slices in it can be added up as they are read.
func (r *request) sharedTime(window windows.Spec) windows.Span {
	only := r.ranges[0]
	if len(r.ranges) > 1 || only.low < only.high || len(only.ends) > 1 {
		return windows.Span{}
	}
	ends := only.ends[0]
	last := ends.Last - (ends.Last-ends.First)%window.Stride()
	return windows.Span{Start: window.Start(last), End: ends.First}
}
