// Package rank is Top-N and deduplication within windows: a ranking function with a limit.
//
// It keeps each partition's rows in their order, so a change costs its own row and a reading
// of the first N, however many rows the partition has.
package rank

import (
	"cmp"
	"maps"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/operator/ranking"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Spec numbers the rows of each window and key, and keeps the first Limit. Ties go by all
// the rows' values, so that the result doesn't depend on which came first. Its rows are the
// shape's GroupFields, its Values, and the row's number. Each window must be one slice.
type Spec struct {
	Function ranking.Function
	Order    []groupstore.OrderBy // over the shape's Values
	Limit    int64
}

// Kind implements operator.Spec.
func (Spec) Kind(*operator.Shape) string { return "Top-N" }

// Columns implements operator.Spec.
func (Spec) Columns(shape *operator.Shape) []value.Field {
	return slices.Concat(shape.GroupFields(), shape.Values, []value.Field{{Name: "row_number", Type: value.BigIntType}})
}

// New implements operator.Spec.
func (s Spec) New(env *operator.Env) operator.Operator {
	return &rank{Env: env, function: s.Function, limit: s.Limit, rows: groupstore.NewSorted(env.Store, groupstore.SortedSpec{
		Name: "state", Comment: "The rows of each window and partition, in their order",
		Scope: groupstore.SliceColumn, Keys: env.Keys, Members: env.Values, FoldsZeros: env.FoldsZeros, Order: s.Order, Function: s.Function,
	})}
}

type rank struct {
	*operator.Env
	function ranking.Function
	limit    int64
	rows     *groupstore.Sorted
	rest     []value.Value // of the row that is being emitted, after its keys

	repeats []repeat
}

// repeat is a row that occurs more than once, with its first place and the number of its copies.
type repeat struct {
	origin operator.Origin
	member []value.Value
	ranking.Places
}

func (r *rank) Tables() []*operator.Table { return []*operator.Table{r.rows.Table.Table} }

func (r *rank) Apply(changes operator.Buffer, now *operator.Time) error {
	deltas := slices.SortedFunc(maps.Values(changes.(*buffer).slices), func(a, b *groupstore.Delta) int {
		return cmp.Compare(a.Scope.ID, b.Scope.ID)
	})
	if err := r.merge(deltas); err != nil {
		return err
	}
	published := r.Timeline.Published
	r.Timeline.Advance(now)
	for _, delta := range deltas {
		if window := r.Window.Reach(delta.Scope.ID); window.End <= published {
			if err := r.correct(delta, window); err != nil {
				return err
			}
		}
	}
	return r.publish(r.Timeline.EndsIn(published, r.Timeline.Published), false)
}

func (r *rank) merge(deltas []*groupstore.Delta) error {
	if len(deltas) == 0 {
		return nil
	}
	starts := make([]int64, len(deltas))
	for i, delta := range deltas {
		starts[i] = delta.Scope.ID
	}
	r.Timeline.LastEnd = max(r.Timeline.LastEnd, r.Window.EndAfter(starts[len(starts)-1]))
	stored, err := r.StoredSlices(starts)
	if err != nil {
		return err
	}
	for _, delta := range deltas {
		delta.Stored = stored[delta.Scope.ID].Rows
	}
	if err := r.rows.Merge(deltas, nil); err != nil {
		return err
	}
	counts := operator.SliceChanges{}
	for _, delta := range deltas {
		counts.Add(r.CountSlice(delta.Scope.ID, delta.Added, 0))
	}
	counts.Write(r.Store)
	return nil
}

// correct ranks again the partitions of a published window that a delta has touched.
func (r *rank) correct(delta *groupstore.Delta, window windows.Span) error {
	var origins []operator.Origin
	for _, ranked := range r.rows.ByHash(delta) {
		hash := groupstore.GroupHash(ranked)
		if len(origins) > 0 && origins[len(origins)-1].Hash == hash {
			continue
		}
		if len(origins) == budget.ChunkRows {
			if err := r.rankAgain(origins); err != nil {
				return err
			}
			origins = origins[:0]
		}
		origins = append(origins, operator.Origin{Span: window, Hash: hash, Replaces: delta.Stored > 0})
	}
	return r.rankAgain(origins)
}

func (r *rank) Retry(origins []operator.Origin) error { return r.rankAgain(slices.Clone(origins)) }

// rankAgain replaces the rows of some origins.
func (r *rank) rankAgain(origins []operator.Origin) error {
	origins = slices.DeleteFunc(origins, func(o operator.Origin) bool { return r.Timeline.IsFinal(o.Span) })
	// The rows of so many fit the chunk that withdraws their earlier ones.
	for some := range slices.Chunk(origins, int(max(budget.ChunkRows/4/r.limit, 1))) {
		requests := make([]groupstore.LeaderRequest, len(some))
		for i, origin := range some {
			requests[i] = groupstore.LeaderRequest{Scope: origin.Start, Hash: origin.Hash}
			r.Out.Withdraw(origin)
		}
		err := r.rows.Leaders(requests, r.limit, func(leader *groupstore.Leader) { r.emit(some[leader.Request], leader) }, r.pause)
		if err != nil {
			return err
		}
		if err := r.pause(); err != nil {
			return err
		}
	}
	return nil
}

// publish ranks every partition of some windows. With again, it first withdraws their rows.
func (r *rank) publish(ends windows.Ends, again bool) error {
	return r.EachPageOfWindows(ends, func(_ windows.Ends, list []operator.Slice) error {
		var starts []int64
		for _, slice := range list {
			if !again || !r.Timeline.IsFinal(slice.Reach) {
				starts = append(starts, slice.Start)
			}
		}
		var last operator.Origin
		err := r.rows.AllLeaders(starts, r.limit, func(leader *groupstore.Leader) {
			origin := operator.Origin{Span: r.Window.Reach(starts[leader.Request]), Hash: leader.Hash, Replaces: again}
			if again && (origin.Span != last.Span || origin.Hash != last.Hash) {
				r.Out.Withdraw(origin)
			}
			last = origin
			r.emit(origin, leader)
		}, r.pause)
		if err != nil {
			return err
		}
		return r.pause()
	})
}

// emit emits a leader's first place. Any further ones wait for pause, since they may be many chunks.
func (r *rank) emit(origin operator.Origin, leader *groupstore.Leader) {
	origin.Key = leader.Group
	r.emitPlace(origin, leader.Member, leader.Place)
	if leader.Count == 1 {
		return
	}
	origin.Key = slices.Clone(origin.Key)
	member := make([]value.Value, len(leader.Member))
	for i, v := range leader.Member {
		member[i] = value.Clone(r.Values[i].Type, v)
	}
	r.repeats = append(r.repeats, repeat{origin, member, ranking.Places{First: leader.Place, Copies: leader.Count}})
}

func (r *rank) emitPlace(origin operator.Origin, member []value.Value, place int64) {
	r.rest = append(append(r.rest[:0], member...), value.Int(place))
	r.Out.Insert(origin, r.rest)
}

// pause emits the repeats, and delivers the output whenever it is full.
func (r *rank) pause() error {
	for _, waiting := range r.repeats {
		place := waiting.First
		for range waiting.Copies - 1 {
			if r.function == ranking.RowNumber {
				place++
			}
			if err := r.Out.Pause(); err != nil {
				return err
			}
			r.emitPlace(waiting.origin, waiting.member, place)
		}
	}
	r.repeats = nil
	return r.Out.Pause()
}

func (r *rank) Republish() error {
	return r.publish(r.Timeline.EndsIn(windows.MinTime, r.Timeline.Published), true)
}

func (r *rank) Feeding(spans []windows.Span) ([]windows.Span, error) {
	return r.Timeline.Feeding(spans), nil
}

func (r *rank) Expire(horizon operator.Horizon) (operator.Expiry, error) {
	return r.ExpireSlices(horizon, func(held windows.Spans) (bool, error) {
		return operator.DeleteTimes(r.Store, r.Tables()[0], 0, held, horizon.Limit)
	})
}
