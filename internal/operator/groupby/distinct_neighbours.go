package groupby

import (
	"bytes"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// spansToRead returns, for each changed value, the time in which its occurrences decide which
// windows have gained or lost it. That is at most the reach of the changed slices.
//
// A window that holds a changed slice and an earlier occurrence also holds the nearest earlier
// one, and likewise for later ones. So the span may end at those two neighbours, and a value
// that is in every slice of a long window costs no more than one that is in few.
func (o *overlappingDistinct) spansToRead(table *groupstore.Table, changed []*changedValue) ([]windows.Span, error) {
	earlier := &operator.Scan{Table: table.Table, Index: o.byHash, Equal: 1, Between: true, Limit: 1, Descending: true}
	later := &operator.Scan{Table: table.Table, Index: o.byHash, Equal: 1, Between: true, Limit: 1}
	spans, seeks := make([]windows.Span, len(changed)), o.seeksNeighbours()
	for i, v := range changed {
		first, last := v.occurrences[0].scope.ID, v.occurrences[0].scope.ID
		for _, other := range v.occurrences[1:] {
			first = min(first, other.scope.ID)
			last = max(last, other.scope.ID)
		}
		spans[i] = o.Window.Reach(first).Join(o.Window.Reach(last))
		if seeks {
			hash := value.Int(table.Hash(v.key))
			earlier.Add(hash, operator.Timestamp(spans[i].Start), operator.Timestamp(first-1))
			later.Add(hash, operator.Timestamp(last+1), operator.Timestamp(spans[i].End-1))
		}
	}
	// The nearest row may be another value's with the same hash, or count in only some windows.
	isNeighbour := func(row *groupstore.Entry) bool {
		return bytes.Equal(row.Key, changed[row.Range].key) && row.Scope.FirstEnd == windows.MinTime
	}
	err := table.Scan(earlier, func(row *groupstore.Entry) {
		if isNeighbour(row) {
			spans[row.Range].Start = row.Scope.ID
		}
	}, nil)
	if err != nil {
		return nil, err
	}
	err = table.Scan(later, func(row *groupstore.Entry) {
		if isNeighbour(row) {
			spans[row.Range].End = row.Scope.ID + 1
		}
	}, nil)
	return spans, err
}

// seeksNeighbours reports whether finding the neighbours is worth two more scans, and is
// right: it isn't if a neighbour may have been taken back from only some of its windows.
func (o *overlappingDistinct) seeksNeighbours() bool {
	const manySlices = 16
	partlyTakenBack := o.Retracts && o.Lateness.Strict && !o.Lateness.AllOrNone
	return o.Window.Size/o.Window.SliceSize() > manySlices && !partlyTakenBack
}
