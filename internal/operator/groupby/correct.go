package groupby

import (
	"bytes"
	"maps"
	"math"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/aggregate"
	"pgweir/windows"
)

// correctFromMemory publishes again the groups that have changed in a window of one slice.
// The merge has brought the groups that share their hashes into the delta too.
func (g *groupBy) correctFromMemory(delta *groupstore.Delta) error {
	var state aggregate.State
	origin := operator.Origin{Span: g.Window.Reach(delta.Scope.ID)}
	touched := func(r groups.Ranked) bool { return delta.Touched(r.Entry()) }
	sameHash := func(a, b groups.Ranked) bool { return groupstore.GroupHash(a) == groupstore.GroupHash(b) }
	for run := range operator.Runs(g.state.Groups.ByHash(delta), sameHash) {
		if !slices.ContainsFunc(run, touched) {
			continue
		}
		origin.Hash = groupstore.GroupHash(run[0])
		for _, ranked := range run {
			delta.State(ranked.Entry(), &state)
			origin.Key = delta.Key(origin.Key[:0], ranked.Entry())
			origin.Replaces = delta.WasStored(ranked.Entry())
			if origin.Replaces {
				g.out.Withdraw(origin)
			}
			g.emit(origin, &state, nil, delta.Scope.ID)
		}
		if err := g.out.Pause(); err != nil {
			return err
		}
	}
	return nil
}

// corrections lists, by hash, the published windows that are no longer true.
type corrections map[int64]*hashRange

func (c corrections) of(hash int64) *hashRange {
	if c[hash] == nil {
		c[hash] = &hashRange{low: hash, high: hash}
	}
	return c[hash]
}

func (r *hashRange) addWindows(ends windows.Ends) { r.ends = append(r.ends, ends) }

// changedKey is a group that has changed. Its rows must go even if its state has.
type changedKey struct {
	key       []byte
	newSlices []int64 // where it had no state before
}

func (r *hashRange) findKey(key []byte) *changedKey {
	if i := slices.IndexFunc(r.changed, func(c *changedKey) bool { return bytes.Equal(c.key, key) }); i >= 0 {
		return r.changed[i]
	}
	return nil
}

// correctFromStore publishes again the windows that hold the deltas' touched groups, and that
// end by published.
func (g *groupBy) correctFromStore(deltas []*groupstore.Delta, published int64) error {
	stale := func(d *groupstore.Delta) windows.Ends {
		return g.Window.Ends(d.Scope.ID).Within(windows.Ends{First: d.Scope.FirstEnd, Last: published})
	}
	deltas = slices.DeleteFunc(deltas, func(d *groupstore.Delta) bool { return stale(d).Empty() })
	var (
		key              []byte
		entries, keySize int
	)
	waiting := corrections{}
	for delta, ranked := range g.state.Groups.AllByHash(deltas) {
		if !delta.Touched(ranked.Entry()) {
			continue
		}
		hash := groupstore.GroupHash(ranked)
		if waiting[hash] == nil && budget.ChunkIsFull(entries/4, keySize) {
			if err := g.correct(waiting); err != nil {
				return err
			}
			waiting = corrections{}
			entries = 0
			keySize = 0
		}
		wanted := waiting.of(hash)
		wanted.addWindows(stale(delta))
		key = delta.Key(key[:0], ranked.Entry())
		changed := wanted.findKey(key)
		if changed == nil {
			const keyOverhead = 200
			changed = &changedKey{key: slices.Clone(key)}
			wanted.changed = append(wanted.changed, changed)
			keySize += len(key) + keyOverhead
		}
		if !delta.WasStored(ranked.Entry()) {
			changed.newSlices = append(changed.newSlices, delta.Scope.ID)
		}
		entries++
	}
	return g.correct(waiting)
}

// correct publishes some windows again.
func (g *groupBy) correct(stale corrections) error {
	if len(stale) == 0 {
		return nil
	}
	var extents []windows.Span
	for _, wanted := range stale {
		wanted.ends = joinEnds(wanted.ends)
		extents = append(extents, g.extents(wanted.ends)...)
		for _, changed := range wanted.changed {
			slices.Sort(changed.newSlices)
		}
	}
	stored, err := g.Store.ListSlices(windows.Union(extents), math.MaxInt32)
	if err != nil {
		return err
	}
	next, probes := &request{slices: stored, again: true}, 0
	for _, hash := range slices.Sorted(maps.Keys(stale)) {
		next.ranges = append(next.ranges, stale[hash])
		probes++
		for _, extent := range g.extents(stale[hash].ends) {
			probes += len(operator.SlicesWithin(stored, extent))
		}
		if int64(probes) >= g.rowsAtOnce() {
			if err := g.sweep(next); err != nil {
				return err
			}
			next.ranges = nil
			probes = 0
		}
	}
	return g.sweep(next)
}

// joinEnds returns runs of windows in order, with none in two.
func joinEnds(runs []windows.Ends) []windows.Ends {
	spans := make([]windows.Span, len(runs))
	for i, ends := range runs {
		spans[i] = windows.Span{Start: ends.First, End: ends.Last}
	}
	runs = runs[:0]
	for _, span := range windows.Union(spans) {
		runs = append(runs, windows.Ends{First: span.Start, Last: span.End})
	}
	return runs
}

// extents returns the time that some runs of windows cover.
func (g *groupBy) extents(runs []windows.Ends) windows.Spans {
	spans := make([]windows.Span, len(runs))
	for i, ends := range runs {
		spans[i] = g.Window.Extent(ends)
	}
	return windows.Union(spans)
}
