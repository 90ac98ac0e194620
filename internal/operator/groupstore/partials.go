package groupstore

import (
	"cmp"
	"maps"
	"slices"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// Part is the change to one scope of an Aggregates.
type Part struct {
	Groups *Delta
	Values []*Delta // for each of its other Tables

	packed          []*groups.Table // for each packedSet, its values with their marks as counts
	hasStoredValues bool
	addedPages      int64
}

// SetStored says how many groups and values the part's scope has stored.
func (p *Part) SetStored(groups, values int64) {
	p.Groups.Stored = groups
	p.hasStoredValues = values > 0
	for _, delta := range p.Values {
		delta.Stored = values
	}
}

// DropValues frees the memory of a merged part's values.
func (p *Part) DropValues() {
	p.Values = nil
	p.packed = nil
}

// AddedValues is how many more rows of values the scope has after the merge.
func (p *Part) AddedValues() int64 {
	added := p.addedPages
	for _, delta := range p.Values {
		added += delta.Added
	}
	return added
}

// Len is the number of the part's groups and values.
func (p *Part) Len() int {
	entries := p.Groups.Len()
	for _, delta := range p.Values {
		entries += delta.Len()
	}
	for _, table := range p.packed {
		entries += table.Len()
	}
	return entries
}

// Partials folds rows into a Part for each scope. It doesn't use the Store.
type Partials struct {
	Parts map[Scope]*Part
	Bytes int

	aggregates *Aggregates
	tables     []*Table
	state      aggregate.State
	event      aggregate.Event
	member     []value.Value

	// Members of sets wait here for Settle, so that their memory can be fetched together.
	waiting []waitingMember
	keys    []byte
	hints   []uint64
	marked  []markQueue // for each packedSet
}

type waitingMember struct {
	delta  *Delta
	keyEnd int
	weight int64
}

// NewPartials returns empty partials.
func (a *Aggregates) NewPartials() *Partials {
	return &Partials{Parts: map[Scope]*Part{}, aggregates: a, tables: a.Tables(), marked: make([]markQueue, len(a.packed))}
}

// Part returns a scope's part, and adds it if need be.
func (p *Partials) Part(scope Scope) *Part {
	part := p.Parts[scope]
	if part == nil {
		part = &Part{Groups: p.tables[0].NewDelta(scope, &p.Bytes)}
		for _, table := range p.tables[1:] {
			part.Values = append(part.Values, table.NewDelta(table.storedScope(scope), &p.Bytes))
		}
		for range p.aggregates.packed {
			part.packed = append(part.packed, groups.NewTable(CountOnly, false, &p.Bytes))
		}
		p.Parts[scope] = part
	}
	return part
}

// Sorted returns the parts in the order of their scopes.
func (p *Partials) Sorted() []*Part {
	return slices.SortedFunc(maps.Values(p.Parts), func(a, b *Part) int { return cmp.Compare(a.Groups.Scope.ID, b.Groups.Scope.ID) })
}

// Add folds a row's values into its group in a part. Call Settle after a few hundred.
func (p *Partials) Add(part *Part, key []byte, values []value.Value, change *operator.Change) {
	layout := p.aggregates.Layout
	p.event.Weight = change.Weight
	p.event.Time = change.Order.Time
	p.event.Partition = change.Order.Partition
	p.event.Offset = change.Order.Offset
	group := part.Groups.Find(key)
	part.Groups.State(group, &p.state)
	layout.Add(&p.state, values, &p.event)
	for i, set := range p.aggregates.packed {
		p.marked[i].add(set, part.packed[i], group, values)
	}
	if len(part.Values) > 0 {
		p.addMembers(part, key, values, change)
	}
}

func (p *Partials) addMembers(part *Part, key []byte, values []value.Value, change *operator.Change) {
	a := p.aggregates
	add := func(set, call int, more ...value.Value) {
		if !a.Layout.Takes(call, values) {
			return
		}
		p.member = p.member[:0]
		for _, position := range a.calls[call].Args {
			p.member = append(p.member, values[position])
		}
		p.member = append(p.member, more...)
		p.queueMember(part, set, key, change.Weight)
	}
	for i := range a.Distinct {
		add(i, a.Distinct[i].Call)
	}
	for i := range a.picks {
		// A set that isn't ordered by time has no column for it, and leaves it out.
		add(len(a.Distinct)+i, a.picks[i].Call, value.Int(change.Order.Time))
	}
	for i, set := range a.holistic {
		if times := set.call.Times(values); times > 0 {
			p.member = set.appendStoredMember(p.member[:0], values, change.Order, part.Groups.Scope)
			p.queueMember(part, a.holisticAt(i), key, times*change.Weight)
		}
	}
}

// queueMember has Settle count p.member in the numbered set of a group.
func (p *Partials) queueMember(part *Part, set int, key []byte, weight int64) {
	start, delta := len(p.keys), part.Values[set]
	p.keys = p.tables[1+set].AppendMember(append(p.keys, key...), p.member)
	p.waiting = append(p.waiting, waitingMember{delta, len(p.keys), weight})
	if delta == p.waiting[0].delta && delta.Cold() {
		p.hints = append(p.hints, groups.Hint(p.keys[start:]))
	}
}

// Settle finishes a run of calls to Add.
func (p *Partials) Settle() {
	if len(p.hints) > 0 {
		p.waiting[0].delta.Warm(p.hints)
	}
	start := 0
	for _, member := range p.waiting {
		member.delta.Count(p.keys[start:member.keyEnd], member.weight)
		start = member.keyEnd
	}
	for i := range p.marked {
		p.Bytes += sortedEntryBytes * p.marked[i].settle()
	}
	clear(p.waiting)
	p.waiting = p.waiting[:0]
	p.keys = p.keys[:0]
	p.hints = p.hints[:0]
	p.Bytes += p.event.Kept
	p.event.Kept = 0
}
