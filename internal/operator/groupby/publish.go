package groupby

import (
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/aggregate"
	"pgweir/windows"
)

// publishFromMemory publishes, for the first time, a window whose groups are all in a delta.
func (g *groupBy) publishFromMemory(delta *groupstore.Delta) error {
	var state aggregate.State
	origin := operator.Origin{Span: g.Window.Reach(delta.Scope.ID)}
	order := g.state.Groups.ByKey(delta)
	for i, ranked := range order {
		delta.WarmAhead(order, i)
		delta.State(ranked.Entry(), &state)
		origin.Key = delta.Key(origin.Key[:0], ranked.Entry())
		origin.Hash = groups.Hash(origin.Key)
		g.emit(origin, &state, nil, delta.Scope.ID)
		if err := g.out.Pause(); err != nil {
			return err
		}
	}
	return nil
}

// publishFromStore publishes every group of some windows, except those windows that are the
// slices in done. With again, it first withdraws what they had published.
func (g *groupBy) publishFromStore(ends windows.Ends, again bool, done map[int64]bool) error {
	return g.EachPageOfWindows(ends, func(page windows.Ends, list []operator.Slice) error {
		list = slices.DeleteFunc(list, func(slice operator.Slice) bool { return done[slice.Start] })
		for !page.Empty() {
			rest := operator.SlicesWithin(list, g.Window.Extent(page))
			if len(rest) == 0 {
				break
			}
			stretch := windows.Ends{First: page.First, Last: min(page.Last, g.stretchEnd(rest, page.First))}
			if err := g.publishStretch(stretch, operator.SlicesWithin(rest, g.Window.Extent(stretch)), again); err != nil {
				return err
			}
			page.First = g.Window.EndAfter(stretch.Last)
		}
		return nil
	})
}

// stretchEnd returns the last window to publish together with the first. Windows that
// overlap go at least a window's length at a time, so that no slice is read more than twice.
func (g *groupBy) stretchEnd(list []operator.Slice, firstEnd int64) int64 {
	end := max(firstEnd, g.Window.EndAfter(list[0].Start))
	if !g.Window.Single() {
		end += g.Window.Size
	}
	var rows int64
	for _, slice := range list {
		rows += slice.Rows + 1
		if rows > budget.ChunkRows && slice.Start >= end {
			return slice.Start
		}
	}
	return windows.MaxTime
}

// publishStretch publishes some windows from their slices, a range of the hashes at a time.
func (g *groupBy) publishStretch(ends windows.Ends, list []operator.Slice, again bool) error {
	var rows int64
	for _, slice := range list {
		rows += slice.Rows
	}
	// Each range costs a probe for each slice, and should find a few rows with it.
	const rowsForAProbe = 8
	ranges := rows/max(g.rowsAtOnce(), rowsForAProbe*int64(len(list))) + 1
	for i := range ranges {
		low, high := groupstore.HashRange(i, ranges)
		wanted := &hashRange{low: low, high: high, ends: []windows.Ends{ends}}
		if err := g.sweep(&request{ranges: []*hashRange{wanted}, slices: list, again: again}); err != nil {
			return err
		}
	}
	return nil
}

// rowsAtOnce is how many stored rows a sweep should read, if they have no long text.
func (g *groupBy) rowsAtOnce() int64 {
	const fieldBytes = 12
	return min(2*budget.ChunkRows, budget.Chunk/int64(fieldBytes*len(g.state.Groups.Columns))+1)
}
