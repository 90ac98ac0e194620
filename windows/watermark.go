package windows

// Partition is what a job's watermark knows of one partition.
type Partition struct {
	Watermark int64 // MinTime until it has had a record
	Idle      bool
}

// Advance returns the watermark that follows current, and whether all
// partitions are idle. It is the lowest among those that are not idle. If all
// are, none holds it back, so it is the highest. It never goes back.
func Advance(current int64, partitions []Partition) (watermark int64, idle bool) {
	lowest := MaxTime
	highest := MinTime
	for _, partition := range partitions {
		highest = max(highest, partition.Watermark)
		if !partition.Idle {
			lowest = min(lowest, partition.Watermark)
		}
	}
	return max(current, min(lowest, highest)), lowest == MaxTime && len(partitions) > 0
}

// Closed returns the latest window end that a watermark has closed: a window
// closes when the watermark reaches its last millisecond.
func Closed(watermark int64) int64 { return watermark + 1 }

// Lateness decides which of its windows an event still counts in.
type Lateness struct {
	Strict  bool  // rows are final once Allowed has passed
	Allowed int64 // how long after closing a window takes events
	// AllOrNone makes an event late for all its windows if it is late for one.
	AllOrNone bool
	Expired   Spans // the times whose windows have lost state to retention
}

// Live returns the first window that an event at t counts in, and false if it
// counts in none. The window is MinTime if the event counts in all that hold it.
func (l *Lateness) Live(spec Spec, t, watermark int64) (firstEnd int64, ok bool) {
	expired, isExpired := l.Expired.Overlap(Span{t, t + 1})
	switch {
	case !l.Strict:
		return MinTime, !isExpired
	case spec.Kind == Session:
		return MinTime, !isExpired && t+l.Allowed >= watermark
	}
	final := Closed(watermark) - l.Allowed
	if isExpired {
		final = max(final, expired.End)
	}
	ends := spec.Ends(t)
	if ends.First > final || ends.Empty() {
		return MinTime, true
	}
	firstEnd = spec.EndAfter(final)
	return firstEnd, firstEnd <= ends.Last && !l.AllOrNone
}
