package groupby

import (
	"cmp"
	"maps"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// distinctReader adds up stored steps into the DISTINCT partials of a request's windows. Its
// methods do nothing on nil.
type distinctReader struct {
	*overlappingDistinct
	loaded *groups.Table
	byKey  map[string][]storedStep

	// The key in hand.
	rest         []storedStep
	block        int64
	total, entry aggregate.State
}

type storedStep struct {
	end   int64
	entry int
}

// read loads the steps of the blocks in which the request wants windows that hold some slices.
func (o *overlappingDistinct) read(r *request, held []storedSlice) (*distinctReader, error) {
	var bytes int
	reader := &distinctReader{
		overlappingDistinct: o, loaded: groups.NewTable(o.steps.Layout, false, &bytes),
		byKey: map[string][]storedStep{}, total: o.steps.Layout.NewState(),
	}
	scan := o.steps.NewScan()
	scan.Unbounded = true
	for _, wanted := range r.ranges {
		inRange := 0
		for inRange < len(held) && held[inRange].hash <= wanted.high {
			inRange++
		}
		for _, block := range o.blocksOf(held[:inRange], wanted.ends) {
			o.steps.AddGroups(scan, block, wanted.low, wanted.high)
		}
		held = held[inRange:]
	}
	var end [1]value.Value
	err := o.steps.Scan(scan, func(row *groupstore.Entry) {
		group, member := o.steps.SplitKey(row.Key)
		o.steps.DecodeMember(member, end[:])
		entry := reader.loaded.Append(nil)
		reader.loaded.State(entry, &reader.entry)
		o.steps.Layout.Load(&reader.entry, row.Partials)
		reader.byKey[string(group)] = append(reader.byKey[string(group)], storedStep{operator.Millis(end[0]), entry})
	}, func() error {
		// Fewer windows of one hash would need the same steps.
		if bytes > budget.Working/2 && (len(r.ranges) > 1 || r.ranges[0].low < r.ranges[0].high) {
			return errTooLarge
		}
		return nil
	})
	return reader, err
}

// blocksOf lists the blocks of those wanted windows that hold any of some slices.
func (o *overlappingDistinct) blocksOf(held []storedSlice, wanted []windows.Ends) []int64 {
	blocks, starts := map[int64]bool{}, map[int64]bool{beforeAllSlices: true}
	for _, slice := range held {
		if starts[slice.start] {
			continue
		}
		starts[slice.start] = true
		// The slices that all windows share stand as one, which is in all of them too.
		holding := o.Window.Ends(slice.start)
		for _, ends := range wanted {
			if both := ends.Within(holding); !both.Empty() {
				blocks[o.blockOf(both.First)] = true
				blocks[o.blockOf(both.Last)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(blocks))
}

// of starts on a key.
func (r *distinctReader) of(key []byte) *distinctReader {
	if r != nil {
		r.rest = r.byKey[string(key)]
		r.block = windows.MinTime
		slices.SortFunc(r.rest, func(a, b storedStep) int { return cmp.Compare(a.end, b.end) })
	}
	return r
}

// at returns the key's partials in a window. Ask for its windows in order.
func (r *distinctReader) at(end int64) *aggregate.State {
	if r == nil {
		return nil
	}
	if block := r.blockOf(end); block != r.block {
		r.block = block
		r.total.Clear()
	}
	for ; len(r.rest) > 0 && r.rest[0].end <= end; r.rest = r.rest[1:] {
		if r.rest[0].end >= r.block {
			r.loaded.State(r.rest[0].entry, &r.entry)
			r.steps.Layout.Merge(&r.total, &r.entry)
		}
	}
	return &r.total
}
