package table

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/require"

	"pgweir/internal/format/decode"
	"pgweir/internal/operator"
	"pgweir/internal/operator/memstore"
	"pgweir/internal/sql/value"
)

// row is a source row. The steps make n rows of it, each with its k and v.
type row struct {
	id, k, n int
	v        string
}

var columns = []value.Field{{Name: "k", Type: value.IntType}, {Name: "v", Type: value.StringType}}

func (r *row) gives() (rows []value.Value) {
	for i := 0; r != nil && i < r.n; i++ {
		rows = append(rows, value.Int(int64(r.k)), value.String(r.v))
	}
	return rows
}

func (r *row) image() decode.Image {
	if r == nil {
		return decode.Image{}
	}
	return decode.Image{Fingerprint: xxhash.Sum64String(fmt.Sprint(*r))}
}

func change(op decode.Op, before, after *row) Change {
	c := Change{Change: &decode.Change{Op: op, Before: before.image(), After: after.image()}, Rows: after.gives()}
	for _, r := range []*row{before, after} {
		if r != nil {
			c.Key = strconv.AppendInt(nil, int64(r.id), 10)
		}
	}
	return c
}

// driver runs the operator over a store in memory, and adds up its output.
type driver struct {
	*testing.T
	spec     Spec
	env      *operator.Env
	store    *memstore.Store
	table    operator.Operator
	buffer   *Buffer
	result   map[string]int // rows and their weights
	emitted  int
	refusals []string
}

func newDriver(t *testing.T, spec Spec) *driver {
	d := &driver{T: t, spec: spec, store: memstore.New(), result: map[string]int{}}
	d.restart(columns)
	return d
}

func (d *driver) restart(columns []value.Field) {
	shape := &operator.Shape{Values: columns, Time: operator.TimeType, Zone: time.UTC}
	d.env = &operator.Env{Shape: shape, Store: d.store, Out: operator.NewEmitter(1, shape, columns, d.receive)}
	d.table = d.spec.New(d.env)
	d.buffer = d.table.NewBuffer().(*Buffer)
}

func (d *driver) receive(chunk *operator.Chunk, refused []operator.Refusal) error {
	for _, refusal := range refused {
		d.refusals = append(d.refusals, refusal.Reason)
	}
	for i, change := range chunk.Changes {
		d.emitted++
		var fields []string
		for column, v := range chunk.Row(i) {
			fields = append(fields, strings.Trim(string(value.AppendJSON(nil, d.env.Values[column].Type, v)), `"`))
		}
		if d.spec.SinkKey != nil {
			maps.DeleteFunc(d.result, func(row string, _ int) bool { return strings.HasPrefix(row, fields[0]+"|") })
		}
		if d.spec.SinkKey == nil || change.Weight > 0 {
			d.result[strings.Join(fields, "|")] += int(change.Weight)
		}
	}
	maps.DeleteFunc(d.result, func(_ string, weight int) bool { return weight == 0 })
	return nil
}

func (d *driver) apply(now *operator.Time) {
	require.NoError(d, d.table.Apply(d.buffer, now))
	require.NoError(d, d.env.Out.Flush())
	d.buffer = d.table.NewBuffer().(*Buffer)
}

func (d *driver) commit(changes ...Change) {
	for i := range changes {
		d.buffer.AddChange(&changes[i])
	}
	d.apply(&operator.Time{})
}

func (d *driver) expect(rows ...string) {
	d.Helper()
	want := map[string]int{}
	for _, row := range rows {
		want[row]++
	}
	require.Equal(d, want, d.result)
}

// database is a source table that logs its changes, as Postgres or Debezium would.
type database struct {
	*rand.Rand
	keyless, fullIdentity, debezium bool
	rows                            []row
	log                             []Change
	transaction                     uint32
	position                        int64
}

func (db *database) write(op decode.Op, before, after *row) {
	c := change(op, before, after)
	if !db.fullIdentity {
		c.Before.Fingerprint = 1
	}
	c.Transaction = db.transaction
	c.Keyless = db.keyless
	if db.keyless && op == decode.Update {
		c.OldKey = fmt.Append(nil, *before)
	}
	if last := cmp.Or(after, before); db.keyless && last != nil {
		c.Key = fmt.Append(nil, *last)
	}
	if db.debezium {
		db.position++
		c.Repeatable = true
		c.Position = db.position
	}
	db.log = append(db.log, c)
	if db.debezium && op == decode.Delete && !db.keyless {
		db.log = append(db.log, Change{Change: &decode.Change{Op: decode.Tombstone, Key: c.Key, Repeatable: true}})
	}
}

func (db *database) update(i int, after row) {
	before := db.rows[i]
	db.rows[i] = after
	if before.id == after.id {
		db.write(decode.Update, &before, &after)
		return
	}
	db.write(decode.Delete, &before, nil)
	db.write(decode.Insert, nil, &after)
}

func (db *database) drawRow(id int) row {
	return row{id: id, k: db.IntN(12), n: db.IntN(3), v: strings.Repeat("x", []int{1, 1, 2, 700}[db.IntN(4)])}
}

// statement makes a random change. Keys can collide inside it only under the full identity.
func (db *database) statement() {
	some := db.IntN(max(len(db.rows), 1))
	switch choice := db.IntN(20); {
	case choice < 8 || len(db.rows) == 0:
		r := db.drawRow(db.IntN(70))
		if db.keyless || !slices.ContainsFunc(db.rows, func(other row) bool { return other.id == r.id }) {
			db.rows = append(db.rows, r)
			db.write(decode.Insert, nil, &r)
		}
	case choice < 12:
		db.update(some, db.drawRow(db.rows[some].id))
	case choice < 14:
		db.write(decode.Delete, &db.rows[some], nil)
		db.rows = slices.Delete(db.rows, some, some+1)
	case choice < 16 && db.fullIdentity:
		for _, i := range db.Perm(len(db.rows)) {
			shifted := db.rows[i]
			shifted.id++
			db.update(i, shifted)
		}
	case choice < 18 && db.fullIdentity:
		other := db.IntN(len(db.rows))
		first, second := db.rows[some], db.rows[other]
		first.id, second.id = second.id, first.id
		db.update(some, first)
		db.update(other, second)
	case choice == 18 && db.IntN(3) == 0:
		db.rows = nil
		db.write(decode.Truncate, nil, nil)
	case choice == 19:
		db.write(decode.Truncate, nil, nil)
		for i := range db.rows {
			db.write(decode.Replace, nil, &db.rows[i])
		}
	}
}

func TestAgainstTheSourceTable(t *testing.T) {
	for seed := range uint64(48) {
		random := rand.New(rand.NewPCG(seed, 1))
		db := &database{Rand: random, keyless: seed%3 == 0, fullIdentity: seed%3 != 1, debezium: seed%2 == 0}
		plain, keyed := newDriver(t, Spec{}), newDriver(t, Spec{Mirror: true, SinkKey: []int{0}})
		plain.spec.EachChange = seed%4 < 2
		keyed.spec.EachChange = seed%4 < 2
		plain.store.PauseEvery = 2
		keyed.store.PauseEvery = 3
		delivered := 0
		for range 25 {
			for range 1 + random.IntN(3) {
				db.transaction++
				for range 1 + random.IntN(5) {
					db.statement()
				}
			}
			stream := slices.Clone(db.log[delivered:])
			if db.debezium && !db.keyless && random.IntN(3) == 0 && len(db.log) > 0 {
				// Debezium stops somewhere, and starts again from an earlier change.
				stop := delivered + random.IntN(len(stream)+1)
				again := random.IntN(stop + 1)
				for again > 0 && again < len(db.log) && db.log[again].Op == decode.Tombstone {
					again--
				}
				stream = slices.Concat(db.log[delivered:stop], db.log[again:])
			}
			delivered = len(db.log)
			for _, d := range []*driver{plain, keyed} {
				for i := range stream {
					d.buffer.AddChange(&stream[i])
					if random.IntN(15) == 0 {
						d.apply(nil)
					}
				}
				d.commit()
				if random.IntN(4) == 0 {
					d.restart(columns)
				}
			}
			want, keys := map[string]int{}, map[int]bool{}
			for _, r := range db.rows {
				if r.n > 0 {
					want[fmt.Sprintf("%d|%s", r.k, r.v)] += r.n
					keys[r.k] = true
				}
			}
			require.Equal(t, want, plain.result, "seed %d", seed)
			require.Len(t, keyed.result, len(keys), "seed %d", seed)
			require.Subset(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(keyed.result)), "seed %d", seed)
		}
	}
}

func snapshot(rows int) []Change {
	changes := []Change{change(decode.Truncate, nil, nil)}
	for id := range rows {
		changes = append(changes, change(decode.Replace, nil, &row{id, id, 1, "a"}))
	}
	return changes
}

func TestWorkFollowsTheChange(t *testing.T) {
	d := newDriver(t, Spec{})
	d.commit(snapshot(3200)...)
	require.Equal(t, 3200/slotsPerBucket, d.store.RowsWritten)

	d.emitted = 0
	d.commit(snapshot(3199)...)
	require.Equal(t, 1, d.emitted, "a new snapshot gives only its difference")

	d.store.RowsRead = 0
	d.store.RowsWritten = 0
	d.emitted = 0
	a, b, c := &row{7, 7, 1, "a"}, &row{7, 7, 1, "b"}, &row{7, 7, 1, "c"}
	d.commit(change(decode.Update, a, b), change(decode.Update, b, c))
	require.Equal(t, []int{1, 1, 2}, []int{d.store.RowsRead, d.store.RowsWritten, d.emitted})

	d.commit(change(decode.Truncate, nil, nil))
	d.expect()
	require.Zero(t, d.store.Len(d.table.Tables()[0]))
}

func TestNoKeyIsTakenForAbsentAfterAnotherInstanceHasCommitted(t *testing.T) {
	d := newDriver(t, Spec{})
	first := change(decode.Insert, nil, &row{1, 1, 1, "a"})
	d.buffer.AddChange(&first)
	d.apply(&operator.Time{Unfinished: true})
	d.commit(change(decode.Replace, nil, &row{1, 1, 1, "b"}))

	own := d.table
	d.table = d.spec.New(d.env)
	d.commit(change(decode.Insert, nil, &row{1000, 2, 1, "c"}))
	d.table = own
	d.commit(change(decode.Delete, &row{id: 1000}, nil))
	d.expect("1|b")
}

func TestPagesThatChangeTogetherAreMerged(t *testing.T) {
	d := newDriver(t, Spec{})
	var updates []Change
	for id := range 10 {
		d.commit(change(decode.Insert, nil, &row{id, id, 1, "a"}))
		updates = append(updates, change(decode.Replace, nil, &row{id, 0, 1, "b"}))
	}
	pages := d.table.Tables()[0]
	require.Equal(t, 10, d.store.Len(pages))
	d.commit(append(updates[1:], change(decode.Insert, nil, &row{10, 0, 1, "b"}))...)
	require.Equal(t, 2, d.store.Len(pages))
	require.Equal(t, map[string]int{"0|a": 1, "0|b": 10}, d.result)
}

func TestKeysThatShareASlotStayApart(t *testing.T) {
	d := newDriver(t, Spec{})
	put := func(key, v string) Change {
		c := change(decode.Replace, nil, &row{n: 1, v: v})
		c.Key = []byte(key)
		return c
	}
	long := strings.Repeat("x", 100_000)
	d.commit(put(`"7"`, "a"), put(`"07"`, long), put(`"7"`, "c"))
	d.expect("0|"+long, "0|c")
	d.commit(put(`"007"`, "d"), put(`"07"`, "e"), put(`"007"`, "f"))
	d.expect("0|c", "0|e", "0|f")
}

func TestEditsDecodeToWhatWasEncoded(t *testing.T) {
	for _, want := range []edit{{cause: NoCause, rows: []byte{}}, {
		cause: 1, op: decode.Update, Provenance: decode.Provenance{Transaction: 1 << 31, Position: 2, Millis: -3},
		topic: 4, partition: 5, offset: 6, truncations: 7, before: 1 << 63, after: 8, rows: []byte("after"), rank: 1<<63 + 9, copies: 10,
		keyless: true, repeatable: true, inherited: true, fails: true, replay: ReplayUnknown,
		kept: []int{0, 300}, beforeRows: []byte("before"), beforeUnknown: true,
	}} {
		var got edit
		got.decode(want.append(nil))
		require.Equal(t, want, got)
	}
}

func TestLostHeadAndCompaction(t *testing.T) {
	d := newDriver(t, Spec{})
	d.commit(
		change(decode.Delete, &row{1, 1, 1, "lost"}, nil),
		change(decode.Update, &row{2, 2, 1, "lost"}, &row{2, 2, 1, "kept"}),
		change(decode.Insert, nil, &row{3, 3, 1, "compacted"}),
	)
	d.commit(change(decode.Tombstone, &row{id: 3}, nil))
	d.expect("2|kept")
}

func TestTruncationOvertakesAndIsOvertaken(t *testing.T) {
	at := func(position int64, c Change) Change {
		c.Repeatable = true
		c.Position = position
		c.Millis = position
		return c
	}
	d := newDriver(t, Spec{})
	d.commit(at(1, change(decode.Insert, nil, &row{1, 1, 1, "old"})), at(9, change(decode.Insert, nil, &row{2, 2, 1, "new"})))
	d.commit(at(5, change(decode.Truncate, nil, nil)))
	d.restart(columns)
	restored := at(3, change(decode.Insert, nil, &row{4, 4, 1, "after a restore"}))
	restored.Millis = 100
	d.commit(at(2, change(decode.Insert, nil, &row{3, 3, 1, "old"})), restored)
	d.expect("2|new", "4|after a restore")
}

func TestLastChangeHasASharedKey(t *testing.T) {
	d := newDriver(t, Spec{Mirror: true, SinkKey: []int{0}})
	first, second, third := &row{1, 5, 1, "first"}, &row{100, 5, 1, "second"}, &row{2, 5, 1, "third"}
	d.commit(change(decode.Insert, nil, first), change(decode.Insert, nil, second), change(decode.Insert, nil, third))
	d.expect("5|third")
	d.commit(change(decode.Delete, third, nil))
	d.expect("5|second")
	d.commit(change(decode.Delete, first, nil), change(decode.Delete, second, nil))
	d.expect()
}

func TestReplayIsSuperseded(t *testing.T) {
	d := newDriver(t, Spec{})
	var letters []Change
	for id := range 3 {
		letter := change(decode.Insert, nil, &row{id, id, 1, "letter"})
		letter.Offset = int64(id)
		setAside := letter
		setAside.Rows = nil
		d.commit(setAside)
		letter.Replay = ReplayKnown
		letters = append(letters, letter)
	}
	updated := change(decode.Update, &row{id: 1}, &row{1, 1, 1, "updated"})
	updated.Offset = 4
	d.commit(change(decode.Delete, &row{id: 0}, nil), updated)
	d.commit(letters...)
	d.commit(letters...)
	d.expect("1|updated", "2|letter")
}

func TestInheritedRowsAreTakenBackOnce(t *testing.T) {
	inherit := func(op decode.Op, before, after *row) Change {
		c := change(op, before, after)
		c.Inherited = true
		c.BeforeRows = before.gives()
		c.Transaction = 9
		return c
	}
	d := newDriver(t, Spec{})
	d.result = map[string]int{"1|a": 1, "2|b": 1, "7|c": 1}
	d.commit( // the first two shift, and the third is deleted twice
		inherit(decode.Delete, &row{1, 1, 1, "a"}, nil), inherit(decode.Insert, nil, &row{2, 2, 1, "a"}),
		inherit(decode.Delete, &row{2, 2, 1, "b"}, nil), inherit(decode.Insert, nil, &row{3, 3, 1, "b"}),
		inherit(decode.Delete, &row{7, 7, 1, "c"}, nil),
	)
	d.commit(inherit(decode.Delete, &row{7, 7, 1, "c"}, nil))
	d.expect("2|a", "3|b")
	truncate := inherit(decode.Truncate, nil, nil)
	d.buffer.AddChange(&truncate)
	require.ErrorIs(t, d.table.Apply(d.buffer, nil), operator.ErrInheritedRows)
}

func TestUnavailableValuesAreKept(t *testing.T) {
	d := newDriver(t, Spec{})
	d.commit(change(decode.Insert, nil, &row{1, 1, 1, "large"}))
	known, unknown := change(decode.Update, nil, &row{1, 2, 1, "?"}), change(decode.Update, nil, &row{5, 5, 1, "?"})
	known.Kept = []int{1}
	unknown.Kept = []int{1}
	d.commit(known, unknown)
	d.expect("2|large")
	require.Equal(t, []string{ErrUnavailable.Error()}, d.refusals)
}

func TestRowsOutlastAnEditOfTheColumns(t *testing.T) {
	d := newDriver(t, Spec{Mirror: true})
	d.commit(change(decode.Insert, nil, &row{1, 1, 1, "a"}), change(decode.Insert, nil, &row{2, 2, 1, "b"}))
	tags := value.Field{Name: "tags", Type: value.ArrayType(value.StringType)}
	d.restart([]value.Field{columns[1], tags, {Name: "k", Type: value.BigIntType}})
	d.result = map[string]int{"a|null|1": 1, "b|null|2": 1}
	updated := change(decode.Update, nil, &row{id: 1})
	updated.Rows = []value.Value{value.String("a"), value.List([]value.Value{value.String("t"), value.Null}), value.Int(1)}
	d.commit(updated)
	d.expect(`a|["t",null]|1`, "b|null|2")
	d.commit(change(decode.Delete, &row{id: 1}, nil), change(decode.Delete, &row{id: 2}, nil))
	d.expect()
}

func TestKeysAreLocatedAsTheyWereStored(t *testing.T) {
	var located []string
	for _, key := range []string{`33`, `63`, `"order-33"`, `"fr"`} {
		shared, slot := locate([]byte(key))
		located = append(located, fmt.Sprintf("%x+%d", shared, slot))
	}
	require.Equal(t, []string{"33e662fec5fd04c0+1", "33e662fec5fd04c0+31", "698137e4f5f7e9c0+1", "1ec63307d0322700+0"}, located)
}
