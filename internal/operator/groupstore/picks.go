package groupstore

import (
	"iter"
	"maps"
	"slices"
	"strconv"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// pickSet is the values that MIN, MAX, FIRST_VALUE or LAST_VALUE picks from, in their order.
type pickSet struct {
	*Sorted
	aggregate.Pick
}

// newPickSet returns a set whose members are the argument, and perhaps the event's time.
func newPickSet(env *operator.Env, spec AggregatesSpec, number int, pick aggregate.Pick) pickSet {
	call := spec.Calls[pick.Call]
	sorted := SortedSpec{
		Name: "sorted" + strconv.Itoa(number), Comment: "The values that " + call.Name + " picks from", Scope: spec.Scope,
		Keys: env.Keys, Members: argumentFields(call, env.Values), Order: []OrderBy{{Value: 0, Descending: pick.Reverse}},
		FoldsZeros: env.FoldsZeros,
	}
	if pick.ByTime {
		sorted.Members = append(sorted.Members, value.Field{Name: "place in time", Type: value.BigIntType})
		sorted.Order = slices.Insert(sorted.Order, 0, OrderBy{Value: 1, Descending: pick.Reverse})
	}
	return pickSet{NewSorted(env.Store, sorted), pick}
}

// touchedGroup is an entry of a delta of groups.
type touchedGroup struct {
	delta *Delta
	entry int
}

// mergeGroups merges deltas of groups, with each pick taken from the values as they are now.
//
// A stored value may be far longer than the change that has it picked again. Picks that the
// deltas have no room for are therefore merged as NULL, and then stored a chunk at a time.
func (a *Aggregates) mergeGroups(deltas []*Delta) error {
	var (
		state    aggregate.State
		replaced []aggregate.Pick
		room     = budget.Working / 2
		leftOut  = make([][]touchedGroup, len(a.picks))
	)
	for i, set := range a.picks {
		replaced = append(replaced, set.Pick)
		for group := range touchedGroups(deltas) {
			group.delta.State(group.entry, &state)
			a.Layout.ClearPick(&state, set.Call)
		}
		err := set.readPicks(touchedGroups(deltas), func(group touchedGroup, first *Leader) {
			// With nothing stored, the value is one of the change's own.
			if argument := set.order.types[0]; argument.Borrows() && group.delta.Stored > 0 {
				room -= value.Size(argument, first.Member[0])
				if room < 0 {
					leftOut[i] = append(leftOut[i], group)
					return
				}
			}
			group.delta.State(group.entry, &state)
			set.offer(a.Layout, &state, first)
		}, nil)
		if err != nil {
			return err
		}
	}
	if err := a.Groups.merge(deltas, nil, replaced); err != nil {
		return err
	}
	for i, set := range a.picks {
		if err := a.storePicks(set, leftOut[i]); err != nil {
			return err
		}
	}
	return nil
}

func touchedGroups(deltas []*Delta) iter.Seq[touchedGroup] {
	return func(yield func(touchedGroup) bool) {
		for _, delta := range deltas {
			for entry := range delta.Len() {
				if !yield(touchedGroup{delta, entry}) {
					return
				}
			}
		}
	}
}

// storePicks sets a call's partial in the stored rows of some groups, where it is NULL.
func (a *Aggregates) storePicks(set pickSet, stored []touchedGroup) error {
	if len(stored) == 0 {
		return nil
	}
	var (
		state  aggregate.State
		bytes  int
		deltas = map[Scope]*Delta{}
	)
	flush := func() error {
		full := slices.Collect(maps.Values(deltas))
		clear(deltas)
		return a.Groups.Merge(full, nil)
	}
	return set.readPicks(slices.Values(stored), func(group touchedGroup, first *Leader) {
		scope := group.delta.Scope
		if deltas[scope] == nil {
			deltas[scope] = a.Groups.NewDelta(scope, &bytes)
			deltas[scope].Stored = Unknown
		}
		deltas[scope].State(deltas[scope].Find(first.Group), &state)
		set.offer(a.Layout, &state, first)
	}, flush)
}

// readPicks calls each with the first value of every group that has one. each and pause are
// as for Store.Scan, and pause is called after the last value too.
func (s pickSet) readPicks(wanted iter.Seq[touchedGroup], each func(touchedGroup, *Leader), pause func() error) error {
	var (
		requests []LeaderRequest
		asked    []touchedGroup
		keyBytes int
	)
	read := func() error {
		err := s.Leaders(requests, 1, func(first *Leader) { each(asked[first.Request], first) }, pause)
		requests = requests[:0]
		asked = asked[:0]
		keyBytes = 0
		if err != nil || pause == nil {
			return err
		}
		return pause()
	}
	for group := range wanted {
		key := group.delta.Key([]byte{}, group.entry)
		requests = append(requests, LeaderRequest{Scope: group.delta.Scope.ID, Hash: groups.Hash(key), Group: key})
		asked = append(asked, group)
		keyBytes += len(key)
		if budget.ChunkIsFull(len(requests), keyBytes) {
			if err := read(); err != nil {
				return err
			}
		}
	}
	return read()
}

// offer makes a group's first value the call's partial.
func (s pickSet) offer(layout *aggregate.Layout, state *aggregate.State, first *Leader) {
	var time int64
	if s.ByTime {
		time = first.Member[1].Int()
	}
	layout.OfferPick(state, s.Call, first.Member[0], time)
}
