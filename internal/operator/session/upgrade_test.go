package session_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// storeAsFormat1 stores and publishes the history's clicks as format 1 had them: a row for
// each group, DISTINCT values with each click, and one origin for a whole session.
func (h *history) storeAsFormat1(old []*operator.Table) {
	env := h.d.Env
	layout := aggregate.NewLayout(h.spec().Calls, env.Values, false)
	insert := func(table *operator.Table, row ...value.Value) {
		writer := env.Store.NewWriter(table)
		writer.Insert(row)
		require.NoError(h.t, writer.Flush())
	}
	env.Timeline.Restore(operator.Progress{Watermark: h.now + 5*gap - 1, Published: h.now + 5*gap, LastEnd: windows.MinTime})
	for _, clicks := range h.sessions(h.clicks) {
		span := spanOf(clicks)
		hash := hashOf([]string{clicks[0].user, clicks[0].page}[:h.partition]...)
		flushed := span.End > env.Timeline.Published && h.random.IntN(2) == 0
		env.Timeline.LastEnd = max(env.Timeline.LastEnd, span.End)
		env.Timeline.Longest = max(env.Timeline.Longest, span.End-span.Start)
		for _, group := range byKey(clicks, h.keys) {
			keys := []value.Value{value.String(group[0].user), value.String(group[0].page)}[:h.keys:h.keys]
			state := layout.NewState()
			for _, c := range group {
				layout.Add(&state, []value.Value{value.Int(c.amount), value.String(c.note)}, &aggregate.Event{Weight: 1, Time: c.time})
			}
			partials := make([]value.Value, len(layout.Columns))
			layout.Store(&state, partials)
			head := []value.Value{operator.Timestamp(span.Start), operator.Timestamp(span.End), value.Int(hash), value.Bool(flushed)}
			insert(old[0], append(append(head, keys...), partials...)...)
			start := env.Window.SliceOf(span.End)
			reach := windows.Span{Start: min(span.Start, start) - gap, End: start + gap}
			env.Store.TouchSlices([]operator.Slice{{Start: start, Reach: reach, Rows: 1}})

			for set, call := range layout.Distinct {
				seen := map[any]bool{}
				for _, c := range group {
					head := []value.Value{operator.Timestamp(c.time), value.Int(hash)}
					v := []value.Value{value.String(c.note), value.Int(c.amount)}[set]
					insert(old[1+set], append(append(head, keys...), v)...)
					if id := []any{c.note, c.amount}[set]; !seen[id] {
						seen[id] = true
						layout.AddDistinct(&state, call, v, 1)
					}
				}
			}
			if flushed || span.End <= env.Timeline.Published {
				results := make([]value.Value, len(h.spec().Calls))
				require.NoError(h.t, layout.Results(&state, results))
				env.Out.Insert(operator.Origin{Span: span, Hash: hash, Key: groups.NewCodec(env.Keys).Append(nil, keys)}, results)
			}
		}
	}
	require.NoError(h.t, env.Out.Flush())
}

func TestSessionsOfFormat1CarryOn(t *testing.T) {
	for _, q := range []query{{distinct: true}, {keys: 1, partition: 1, distinct: true}, {keys: 1}, {keys: 2, partition: 1, distinct: true}} {
		for seed := range uint64(10) {
			h := q.newHistory(t, seed)
			upgrader := h.d.Operator.(operator.Upgrader)
			for _, table := range upgrader.OldTables() {
				table.Stage = 1
			}
			for range 14 {
				h.clicks = append(h.clicks, randomClick(h.random, h.now))
			}
			h.storeAsFormat1(upgrader.OldTables())
			result, emitted := h.d.Result(), h.d.Inserted
			h.d.Do(upgrader.Upgrade)
			require.Equal(t, emitted, h.d.Inserted+h.d.Replaced)
			require.Equal(t, result, h.d.Result())
			h.d.RequireCountedSlices()

			h.d.Do(h.d.Republish)
			require.Equal(t, result, h.d.Result())
			for range 6 {
				h.change()
				h.step()
			}
			h.finish()
		}
	}
}

func TestThePlainTableIsAsReleased(t *testing.T) {
	d := query{keys: 1, partition: 1}.start(t)
	require.NotImplements(t, (*operator.Upgrader)(nil), d.Operator)
	require.Len(t, d.Tables(), 1)
	state := d.Tables()[0]
	var names []string
	for _, column := range state.Columns[:6] {
		names = append(names, column.Name)
	}
	require.Equal(t, "state", state.Name)
	require.Equal(t, []string{"window_start", "window_end", "key_hash", "flushed", "user", "row_count"}, names)
	require.Equal(t, [][]int{{2, 1}, {1}}, state.Indexes)
}
