package groupstore

import (
	"bytes"
	"container/heap"
	"math"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// percentileGroup is one group whose percentiles are being found.
type percentileGroup struct {
	*waitingRow
	count   int64
	anchors []anchor
	walks   []*walk // for each percentage
}

// completePercentiles sets the results of the set's calls in some rows, whose totals for the set have some number.
func (s *holisticSet) completePercentiles(rows []*waitingRow, number int) error {
	var all []*percentileGroup
	for _, row := range rows {
		switch count := row.totals[number].count; {
		case count < 0:
			row.setResult(s.call, value.Null, aggregate.ErrFrequencies)
		case count > 0:
			all = append(all, &percentileGroup{waitingRow: row, count: count})
		}
	}
	for some := range slices.Chunk(all, budget.ChunkRows/(len(s.percentages)+1)+1) {
		if err := s.findPercentiles(some); err != nil {
			return err
		}
	}
	return nil
}

func (s *holisticSet) findPercentiles(groups []*percentileGroup) error {
	if err := s.countDistinct(groups); err != nil {
		return err
	}
	anchored, err := s.readAnchors(groups)
	if err != nil {
		return err
	}
	var walks []*walk
	for _, g := range groups {
		for _, percentage := range s.percentages {
			g.walks = append(g.walks, s.shortestWalk(g, aggregate.PlaceOf(percentage, g.count)))
		}
		walks = append(walks, g.walks...)
	}
	if err := s.walkAll(walks); err != nil {
		return err
	}
	for _, g := range groups {
		s.setPercentiles(g)
	}
	return s.moveAnchors(anchored)
}

// setPercentiles sets each call's result in a group whose walks have ended.
func (s *holisticSet) setPercentiles(g *percentileGroup) {
	walks := g.walks
	for _, call := range s.percentiles {
		g.results[call.Number] = call.Percentiles(g.count, func(number int, _ aggregate.Place) (float64, float64) {
			return walks[number].ends()
		})
		walks = walks[len(call.Options.Percentages):]
	}
}

// countDistinct counts the different values of each group, if the call takes each only once.
func (s *holisticSet) countDistinct(groups []*percentileGroup) error {
	if !s.call.Distinct {
		return nil
	}
	walks := make([]*walk, len(groups))
	for i, g := range groups {
		walks[i] = &walk{group: g, start: g.group, first: math.MaxInt64, last: math.MaxInt64, distinct: true}
	}
	err := s.walkAll(walks)
	for _, w := range walks {
		w.group.count = w.passed
	}
	return err
}

// walk goes through a group's values, upwards or downwards, to the two beside a percentile.
// Its ranks count from the end of the values that it moves away from.
type walk struct {
	group       *percentileGroup
	descending  bool
	distinct    bool   // each value counts once
	start       []byte // the sort key that it begins at, or if descending just below
	first, last int64  // the ranks that are wanted
	passed      int64  // the rank of the latest value

	cursors               cursorHeap // those with values in hand
	empty                 []*scopeCursor
	pages                 int
	latest                value.Value
	firstValue, lastValue float64
	reached               anchor // the last value, and how many lie below it
}

// scopeCursor is how far a walk has read one scope.
type scopeCursor struct {
	walk   *walk
	scope  int64
	bound  []byte // the sort key to go on from
	page   []countedValue
	isLast bool // no rows follow the page
}

type countedValue struct {
	value value.Value
	count int64
}

// shortestWalk returns the walk to a place from the nearest anchor or end of the values.
func (s *holisticSet) shortestWalk(g *percentileGroup, place aggregate.Place) *walk {
	start, below := g.group, int64(0)
	distance := func(below int64) int64 { return max(place.Lower-below, below-place.Higher) }
	if distance(g.count) < distance(below) {
		start = endOfGroup(g.group)
		below = g.count
	}
	for _, a := range g.anchors {
		// A walk goes one way, so it can't begin between its two ranks.
		if isBetween := place.Lower <= a.below && a.below < place.Higher; !isBetween && distance(a.below) < distance(below) {
			start = slices.Clone(s.order.sortKey(g.group, []value.Value{a.value}))
			below = a.below
		}
	}
	w := &walk{group: g, distinct: s.call.Distinct, start: start, first: place.Lower, last: place.Higher, passed: below}
	if below >= place.Higher {
		w.descending = true
		w.first = g.count + 1 - place.Higher
		w.last = g.count + 1 - place.Lower
		w.passed = g.count - below
	}
	return w
}

// ends returns the lower and the higher of the values that a finished walk has found.
func (w *walk) ends() (lower, higher float64) {
	if w.descending {
		return w.lastValue, w.firstValue
	}
	return w.firstValue, w.lastValue
}

// firstPageRows is how many rows a walk reads at first. Each further page is four times as long.
const firstPageRows = 16

// walkAll takes walks to their ends, as many at a time as a chunk has room for.
func (s *holisticSet) walkAll(walks []*walk) error {
	for len(walks) > 0 {
		taken, cursors := 0, 0
		for ; taken < len(walks) && cursors < budget.ChunkRows/firstPageRows; taken++ {
			w := walks[taken]
			for _, scope := range w.group.scopes {
				w.empty = append(w.empty, &scopeCursor{walk: w, scope: scope, bound: w.start})
			}
			cursors += len(w.empty)
		}
		if err := s.walkTogether(slices.Clone(walks[:taken])); err != nil {
			return err
		}
		walks = walks[taken:]
	}
	return nil
}

func (s *holisticSet) walkTogether(walks []*walk) error {
	const growth = 4
	for pageRows := firstPageRows; len(walks) > 0; {
		for _, descending := range []bool{false, true} {
			if err := s.readWalkPages(walks, descending, pageRows); err != nil {
				return err
			}
		}
		walks = slices.DeleteFunc(walks, (*walk).advance)
		cursors := 1
		for _, w := range walks {
			cursors += len(w.group.scopes)
		}
		pageRows = max(firstPageRows, min(growth*pageRows, 2*budget.ChunkRows/cursors))
	}
	return nil
}

// readWalkPages adds a page to each cursor that is running low, in the walks that go one way.
func (s *holisticSet) readWalkPages(walks []*walk, descending bool, pageRows int) error {
	scan := s.newRangeScan()
	scan.Limit = pageRows
	scan.Descending = descending
	var asked []*scopeCursor
	for _, w := range walks {
		if w.descending != descending {
			continue
		}
		for _, c := range slices.Concat(w.empty, w.cursors) {
			if c.isLast || len(c.page) > pageRows/2 {
				continue
			}
			if group := w.group.group; descending {
				s.askRange(scan, c.scope, group, group, c.bound)
			} else {
				s.askRange(scan, c.scope, group, c.bound, endOfGroup(group))
			}
			c.isLast = true
			asked = append(asked, c)
		}
	}
	rows := make([]int, len(asked))
	return s.Scan(scan, func(entry *Entry) {
		c, sortKey := asked[entry.Range], []byte(entry.Values[placeAt].Text())
		if !descending || !bytes.Equal(sortKey, c.bound) {
			c.page = append(c.page, countedValue{s.storedMember(entry)[0], s.countIn(entry, c.walk.group.end)})
		}
		rows[entry.Range]++
		if rows[entry.Range] < pageRows {
			return
		}
		c.isLast = false
		c.bound = sortKey
		if !descending {
			c.bound = slices.Concat(sortKey, []byte{0})
		}
	}, nil)
}

// advance merges the cursors' pages until one runs out, and reports whether the walk has ended.
func (w *walk) advance() bool {
	w.pages++
	for _, c := range w.empty {
		if len(c.page) > 0 {
			heap.Push(&w.cursors, c)
		}
	}
	w.empty = nil
	for len(w.cursors) > 0 && w.passed < w.last {
		c := w.cursors[0]
		w.pass(c.page[0])
		c.page = c.page[1:]
		if len(c.page) > 0 {
			heap.Fix(&w.cursors, 0)
			continue
		}
		heap.Pop(&w.cursors)
		if !c.isLast && w.passed < w.last {
			w.empty = append(w.empty, c)
			return false
		}
	}
	w.cursors = nil
	return true
}

// pass counts the next value.
func (w *walk) pass(next countedValue) {
	if next.count == 0 || w.distinct && value.Compare(value.DoubleType, next.value, w.latest) == 0 {
		return
	}
	before := w.passed
	if w.distinct {
		next.count = 1
	}
	w.passed += next.count
	w.latest = next.value
	if before < w.first {
		w.firstValue = next.value.Float()
	}
	w.lastValue = next.value.Float()
	w.reached = anchor{value: next.value, below: before}
	if w.descending {
		w.reached.below = w.group.count - w.passed
	}
}

// cursorHeap is a heap of one walk's cursors, by their next values.
type cursorHeap []*scopeCursor

func (h cursorHeap) Len() int         { return len(h) }
func (h cursorHeap) Swap(i, j int)    { h[i], h[j] = h[j], h[i] }
func (h *cursorHeap) Push(cursor any) { *h = append(*h, cursor.(*scopeCursor)) }

func (h cursorHeap) Less(i, j int) bool {
	order := value.Compare(value.DoubleType, h[i].page[0].value, h[j].page[0].value)
	if h[i].walk.descending {
		return order > 0
	}
	return order < 0
}

func (h *cursorHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
