package groupby

import (
	"maps"
	"math"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// overlappingDistinct keeps the DISTINCT calls of windows that have several slices. Their
// partials can't be added up from the slices', since a value may be in more than one.
//
// A value counts in runs of consecutive windows. So it is added at the first window of a run,
// and taken out at the one after the last, and a window's partials are the sum of such steps
// up to it. To keep that sum short, the windows are cut into blocks as long as a window, and
// each block starts from nothing. A new value then costs at most three steps, however many
// windows hold it, and no value is read when a window is published.
type overlappingDistinct struct {
	*operator.Env
	sets   []groupstore.ValueSet
	byHash int // the number of the sets' index that finds all of a value's slices

	steps   *groupstore.Table // by block, key and window; its layout has a call for each set
	results []value.Value
}

func newOverlappingDistinct(env *operator.Env, calls []aggregate.Call, sets []groupstore.ValueSet) *overlappingDistinct {
	o := &overlappingDistinct{Env: env, sets: sets, results: make([]value.Value, len(sets))}
	var distinctCalls []aggregate.Call
	for _, set := range sets {
		o.byHash = set.IndexByHash()
		distinctCalls = append(distinctCalls, calls[set.Call])
	}
	layout := aggregate.NewExactLayout(distinctCalls, env.Values)
	partials := groupstore.PartialColumns(layout)
	partials[0].Comment = "Always 0."
	for i := 1; i < len(partials); i++ {
		partials[i].Comment = "How this partial aggregate differs from the window before, or at a block's start from nothing."
	}
	o.steps = groupstore.NewTable(env.Store, groupstore.TableSpec{
		Name: "steps", Comment: "How the DISTINCT aggregates change from one window to the next",
		Scope:   operator.Column{Name: "pgweir_block", Type: operator.TimeType, Comment: "The end of the first window in the row's block of windows."},
		Members: []operator.Column{{Name: "window_end", Type: operator.TimeType, Comment: "The window's end."}},
		Keys:    env.Keys, Layout: layout, Partials: partials,
	})
	return o
}

// blockLength is a window's size, rounded up to whole strides.
func (o *overlappingDistinct) blockLength() int64 {
	stride := o.Window.Stride()
	return (o.Window.Size + stride - 1) / stride * stride
}

// blockOf returns the first window of a window's block. A CUMULATE's blocks are its periods.
func (o *overlappingDistinct) blockOf(end int64) int64 {
	anchor := o.Window.EndAfter(o.Window.Offset)
	return anchor + value.FloorDiv(end-anchor, o.blockLength())*o.blockLength()
}

// setResults puts the DISTINCT calls' results among those of all calls.
func (o *overlappingDistinct) setResults(state *aggregate.State, results []value.Value) error {
	err := o.steps.Layout.Results(state, o.results)
	for i, set := range o.sets {
		results[set.Call] = o.results[i]
	}
	return err
}

// occurrence says how often a value is in a scope, now and before the changes.
type occurrence struct {
	scope       groupstore.Scope
	before, now int64
}

// changedValue is a key and value whose occurrences have changed.
type changedValue struct {
	key         []byte
	occurrences []occurrence
}

// merge adds parts to the state, and then the steps that their values make.
func (o *overlappingDistinct) merge(state *groupstore.Aggregates, parts []*groupstore.Part) error {
	if err := state.Merge(parts, func(int, *groupstore.Part, *groupstore.Delta, int, int64, int64) {}); err != nil {
		return err
	}
	steps := o.newStepBuffer()
	for set := range o.sets {
		deltas := make([]*groupstore.Delta, len(parts))
		for i, part := range parts {
			deltas[i] = part.Values[set]
		}
		if err := o.mergeSet(set, deltas, steps); err != nil {
			return err
		}
	}
	return steps.flush()
}

// mergeSet finds the values whose count in some slice has changed, a chunk at a time.
func (o *overlappingDistinct) mergeSet(set int, deltas []*groupstore.Delta, steps *stepBuffer) error {
	var (
		changed  []*changedValue
		byKey    = map[string]*changedValue{}
		key      []byte
		state    aggregate.State
		bytes    int
		lastRank int64
	)
	for delta, ranked := range o.sets[set].AllByHash(deltas) {
		delta.State(ranked.Entry(), &state)
		change := state.Rows()
		if !o.Retracts {
			change = value.Bool(!delta.WasStored(ranked.Entry())).Int()
		}
		if change == 0 {
			continue
		}
		if ranked.Rank() != lastRank && budget.ChunkIsFull(len(changed), bytes) {
			if err := o.recount(set, changed, steps); err != nil {
				return err
			}
			changed = nil
			bytes = 0
			clear(byKey)
		}
		lastRank = ranked.Rank()
		key = delta.Key(key[:0], ranked.Entry())
		if byKey[string(key)] == nil {
			changed = append(changed, &changedValue{key: slices.Clone(key)})
			byKey[string(key)] = changed[len(changed)-1]
		}
		// The stored rows, which recount adds to both, have the change in them.
		found := byKey[string(key)]
		found.occurrences = append(found.occurrences, occurrence{scope: delta.Scope, before: -change})
		bytes += len(key) + occurrenceBytes
	}
	return o.recount(set, changed, steps)
}

const occurrenceBytes = 32

// recount reads where else some values occur, and adds the steps of what has changed.
func (o *overlappingDistinct) recount(set int, changed []*changedValue, steps *stepBuffer) error {
	table := o.sets[set]
	scan := &operator.Scan{Table: table.Table.Table, Index: o.byHash, Equal: 1, Between: true, Unbounded: true}
	spans, err := o.spansToRead(table.Table, changed)
	if err != nil {
		return err
	}
	for i, v := range changed {
		scan.Add(value.Int(table.Hash(v.key)), operator.Timestamp(spans[i].Start), operator.Timestamp(spans[i].End-1))
	}
	done := 0
	finishBefore := func(number int) {
		for ; done < number; done++ {
			steps.addValue(set, changed[done])
			changed[done].occurrences = nil
		}
	}
	err = table.Scan(scan, func(row *groupstore.Entry) {
		finishBefore(row.Range)
		if v := changed[row.Range]; string(v.key) == string(row.Key) {
			v.occurrences = append(v.occurrences, occurrence{row.Scope, row.Count(), row.Count()})
		}
	}, steps.pause)
	if err != nil {
		return err
	}
	finishBefore(len(changed))
	return steps.pause()
}

// countStoredValues makes the steps of values that were stored without any.
func (o *overlappingDistinct) countStoredValues() error {
	steps := o.newStepBuffer()
	for set, table := range o.sets {
		scan := &operator.Scan{Table: table.Table.Table, Index: o.byHash, Between: true, Unbounded: true}
		scan.Add(value.Int(0), value.Int(math.MaxInt64))
		var hash int64
		sameHash := map[string]*changedValue{}
		finish := func() {
			for _, v := range sameHash {
				steps.addValue(set, v)
			}
			clear(sameHash)
		}
		err := table.Scan(scan, func(row *groupstore.Entry) {
			if row.Hash != hash {
				finish()
				hash = row.Hash
			}
			if sameHash[string(row.Key)] == nil {
				sameHash[string(row.Key)] = &changedValue{key: slices.Clone(row.Key)}
			}
			v := sameHash[string(row.Key)]
			v.occurrences = append(v.occurrences, occurrence{scope: row.Scope, now: row.Count()})
		}, steps.pause)
		if err != nil {
			return err
		}
		finish()
	}
	return steps.flush()
}

// purge deletes the steps of the blocks that have lost their last slice.
func (o *overlappingDistinct) purge(held windows.Spans, limit int) (more bool, err error) {
	extents := map[int64]windows.Span{} // of each block that held one of the slices
	for _, span := range held {
		for block := o.blockOf(o.Window.EndAfter(span.Start)); block <= o.Window.Ends(span.End-1).Last; block += o.blockLength() {
			extents[block] = o.Window.Extent(windows.Ends{First: block, Last: block + o.blockLength() - o.Window.Stride()})
		}
	}
	left, err := o.Store.ListSlices(windows.Union(slices.Collect(maps.Values(extents))), math.MaxInt32)
	if err != nil {
		return false, err
	}
	var unused windows.Spans
	for block, extent := range extents {
		if len(operator.SlicesWithin(left, extent)) == 0 {
			unused = append(unused, windows.Span{Start: block, End: block + 1})
		}
	}
	return operator.DeleteTimes(o.Store, o.steps.Table, 0, unused, limit)
}
