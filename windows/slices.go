package windows

import "iter"

// MinTime and MaxTime lie before and after every real time, far enough from the
// ends of int64 that adding a duration to them is safe.
const (
	MinTime int64 = -1 << 61
	MaxTime int64 = 1 << 61
)

// A slice is a stretch of time that no window's edge cuts. State is kept per
// slice, so an event costs one update however many windows hold it. A window is
// known by its end, and a slice by its start.

// Single reports whether each window is exactly one slice.
func (s Spec) Single() bool { return s.Kind == None || s.Kind == Tumble }

// SliceSize is the length of a slice. Sessions have no slices of their own, and
// are filed under the one that their end falls in.
func (s Spec) SliceSize() int64 {
	const minSessionSlice = 1000
	switch s.Kind {
	case None:
		return MaxTime - MinTime
	case Hop:
		return gcd(s.Size, s.Step)
	case Cumulate:
		return s.Step
	case Session:
		return max(s.Size, minSessionSlice)
	default:
		return s.Size
	}
}

// SliceOf returns the slice that holds t.
func (s Spec) SliceOf(t int64) int64 {
	if s.Kind == None {
		return MinTime
	}
	return floor(t, s.SliceSize(), s.Offset)
}

// Stride is the time from one window's end to the next one's.
func (s Spec) Stride() int64 {
	if s.Single() {
		return s.SliceSize()
	}
	return s.Step
}

// Ends returns the windows that hold t. There are none if t falls between HOP
// windows that slide further than they are long.
func (s Spec) Ends(t int64) Ends {
	first := s.EndAfter(t)
	switch s.Kind {
	case Hop:
		return Ends{first, floor(t, s.Step, s.Offset) + s.Size}
	case Cumulate:
		return Ends{first, floor(t, s.Size, s.Offset) + s.Size}
	default:
		return Ends{first, first}
	}
}

// EndAfter returns the first window end later than t.
func (s Spec) EndAfter(t int64) int64 {
	if s.Kind == None {
		if t >= MaxTime {
			return MaxTime + 1
		}
		return MaxTime
	}
	return floor(t, s.Stride(), s.Offset+s.Size) + s.Stride()
}

// Start returns the start of the window that ends at end.
func (s Spec) Start(end int64) int64 {
	switch s.Kind {
	case None:
		return MinTime
	case Cumulate:
		return floor(end-1, s.Size, s.Offset)
	default:
		return end - s.Size
	}
}

// Reach returns the times that share a window with t.
func (s Spec) Reach(t int64) Span {
	ends := s.Ends(t)
	return Span{s.Start(ends.First), ends.Last}
}

// Extent returns the time that some windows cover.
func (s Spec) Extent(ends Ends) Span { return Span{s.Start(ends.First), ends.Last} }

// Each yields the ends, earliest first.
func (s Spec) Each(ends Ends) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for end := ends.First; end <= ends.Last && yield(end); {
			end += s.Stride()
		}
	}
}

// Ends is a run of consecutive windows. First is a window's end; Last is at or
// after the last one's, and before First if there are none.
type Ends struct {
	First, Last int64
}

// Empty reports whether the run holds no window.
func (e Ends) Empty() bool { return e.First > e.Last }

// Within returns the windows that are in both runs.
func (e Ends) Within(other Ends) Ends {
	return Ends{max(e.First, other.First), min(e.Last, other.Last)}
}

// floor rounds t down to offset plus a multiple of size, also before 1970.
func floor(t, size, offset int64) int64 {
	rest := (t - offset) % size
	if rest < 0 {
		rest += size
	}
	return t - rest
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
