package pgstate

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"pgweir/internal/flow"
	"pgweir/internal/groups"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// inputs is the state of a stage that is fed by other stages: their rows, which
// their corrections replace. A window is computed afresh from its rows whenever one
// changes, so any aggregate and any ranking stays right without being retracted.
type inputs struct {
	st      *stage
	clock   *flow.Clock
	counts  tally
	changed map[int64]*groups.Table // the keys in each published slice whose rows changed
}

func newInputs(st *stage) *inputs {
	return &inputs{st: st, clock: flow.NewClock(st.Stage.Time, st.job.Settings.Zone), counts: tally{}, changed: map[int64]*groups.Table{}}
}

// note records that a slice has gained or lost a row, and whether that calls for a
// correction.
func (in *inputs) note(slice int64, key []byte, rows int64, corrects bool) {
	st := in.st
	ends := st.window.Ends(slice)
	in.counts.add(slice, st.window.Reach(slice), rows, 0)
	if st.lastEnd = max(st.lastEnd, ends.Last); corrects && ends.First <= st.stored.published {
		if in.changed[slice] == nil {
			in.changed[slice] = groups.NewTable(groups.CountOnly, false, new(int))
		}
		in.changed[slice].Find(key)
	}
}

// inlet is the outlet of one stage that feeds another.
type inlet struct {
	*inputs
	cleared, rows *rowSet
	row           []value.Value
	key           []byte
	// given holds the slices and keys of rows, while all windows are published again.
	// Only keys that are left without a row then need a correction of their own.
	given map[cell]bool
}

func (st *stage) newInlet() *inlet {
	return &inlet{inputs: st.inputs, cleared: newRowSet(typesOf(originColumns)...), rows: newRowSet(st.state.types...), given: map[cell]bool{}}
}

func (in *inlet) clear(_ *commit, _ *expr.Env, o origin, _ []value.Value) error {
	in.cleared.add(o.columns()...)
	return nil
}

func (in *inlet) put(c *commit, _ *expr.Env, o origin, row []value.Value) error {
	st, at := in.st, o.End
	if st.window.Kind != windows.None {
		if row[0].IsNull() {
			return flow.ErrNoTime
		}
		at = in.clock.Wall(row[0].Int())
	}
	slice := st.window.SliceOf(at)
	if st.window.Ends(slice).Empty() || st.expired.Covers(windows.Span{Start: at, End: at + 1}) {
		return nil
	}
	if in.key = st.Key.Append(in.key[:0], row[1:]); len(in.key) > groups.MaxKeyBytes {
		return groups.ErrLongKey
	}
	in.row = append(in.row[:0], stamp(slice), value.Int(groups.Hash(in.key)), stamp(at))
	in.row = append(append(in.row, o.columns()...), row[1:]...)
	if err := in.rows.try(in.row); err != nil {
		return err
	}
	if in.note(slice, in.key, 1, !c.republish); c.republish {
		in.given[cell{slice, string(in.key)}] = true
	}
	return nil
}

func (in *inlet) full() bool { return in.rows.full() }

func (in *inlet) flush(c *commit, _ *publisher) error {
	var row storedRow
	table := in.st.state
	err := in.cleared.run(c.session, table.sql("take by origin"), func(fields [][]byte) {
		table.parse(&row, fields)
		slice := unstamp(row.head[0])
		in.note(slice, row.key, -1, !in.given[cell{slice, string(row.key)}])
	})
	if clear(in.given); err != nil {
		return err
	}
	return in.rows.copyTo(c, table.relation)
}

// commitInputs follows the commits of the stages that feed this one.
func (st *stage) commitInputs(c *commit) error {
	in := st.inputs
	st.touch(c, in.counts)
	var sheets []*sheet
	for slice, keys := range in.changed {
		sheets = append(sheets, newSheet(&groups.Part{Slice: groups.Slice{Start: slice, FirstEnd: windows.Dawn}}, keys, 0))
	}
	clear(in.counts)
	clear(in.changed)
	st.advance(c)
	if err := st.correctSheets(c, sheets); err != nil {
		return err
	}
	return st.publishAll(c, st.endsIn(st.stored.published, st.published), false, nil)
}

// cell is one group of one window or slice.
type cell struct {
	end int64
	key string
}

// gathering is what has been read for a cell: its aggregates, or its best rows.
type gathering struct {
	hash  int64
	state aggregate.State
	seen  map[string]bool // a DISTINCT call's number and a value
	rows  [][]value.Value
}

// recompute serves a request from the stage's input rows.
func (st *stage) recompute(c *commit, r *request) error {
	cells := map[cell]*gathering{}
	find := func(hash, end int64, key []byte) *gathering {
		g := cells[cell{end, string(key)}]
		if g == nil {
			g = &gathering{hash: hash, state: st.Layout.NewState()}
			cells[cell{end, string(key)}] = g
		}
		return g
	}
	for hash, change := range r.changes {
		for _, key := range change.keys {
			for _, ends := range change.ends {
				for end := range st.window.Each(ends) {
					find(hash, end, key)
				}
			}
		}
	}
	err := st.state.read(c, "read", r.probes, func(row *storedRow) {
		for _, wanted := range r.endsFor(row.hash) {
			for end := range st.window.Each(wanted.Within(st.window.Ends(row.slice.Start))) {
				st.gather(find(row.hash, end, row.key), row)
			}
		}
	})
	if err != nil {
		return err
	}
	order := slices.SortedFunc(maps.Keys(cells), func(a, b cell) int { return cmp.Or(cmp.Compare(a.end, b.end), strings.Compare(a.key, b.key)) })
	for _, at := range order {
		g, key := cells[at], []byte(at.key)
		o := origin{Span: windows.Span{Start: st.window.Start(at.end), End: at.end}, hash: g.hash, corrected: r.corrected, replaces: r.corrected}
		if st.isFinal(o) {
			continue
		}
		st.out.replace(o, key, &g.state)
		for i, values := range st.best(g.rows) {
			st.out.ranked(o, key, values, i+1)
		}
	}
	return st.out.pause()
}

func (st *stage) gather(g *gathering, row *storedRow) {
	if rank := st.Stage.Rank; rank != nil {
		kept := make([]value.Value, len(row.values))
		for i, v := range row.values {
			kept[i] = value.Clone(st.Stage.Values[i].Type, v)
		}
		if g.rows = append(g.rows, kept); len(g.rows)/2 > rank.Limit {
			g.rows = st.best(g.rows)
		}
		return
	}
	st.Layout.Add(&g.state, row.values, &aggregate.Event{Weight: 1, Time: timeType.Decode(row.head[2]).Int()})
	for set, distinct := range st.Distinct {
		if !st.Layout.Takes(distinct.Call, row.values) {
			continue
		}
		args := pick(row.values, st.Stage.Aggregates[distinct.Call].Args)
		if name := string(distinct.Codec.Append(binary.AppendUvarint(nil, uint64(set)), args)); !g.seen[name] {
			if g.seen == nil {
				g.seen = map[string]bool{}
			}
			g.seen[name] = true
			st.Layout.AddDistinct(&g.state, distinct.Call, args[0], 1)
		}
	}
}

// best returns the rows that a Top-N keeps, in order. Ties go by all the rows'
// values, so that the result doesn't depend on which came first.
func (st *stage) best(rows [][]value.Value) [][]value.Value {
	if len(rows) == 0 {
		return nil
	}
	rank, fields := st.Stage.Rank, st.Stage.Values
	slices.SortFunc(rows, func(a, b []value.Value) int {
		for _, by := range rank.Order {
			x, y := a[by.Value], b[by.Value]
			order, reversed := value.Compare(fields[by.Value].Type, x, y), by.Descending
			if x.IsNull() || y.IsNull() {
				reversed = !by.NullsFirst
			}
			if reversed {
				order = -order
			}
			if order != 0 {
				return order
			}
		}
		for i, field := range fields {
			if order := value.Compare(field.Type, a[i], b[i]); order != 0 {
				return order
			}
		}
		return 0
	})
	return rows[:min(len(rows), rank.Limit)]
}
