package cdc

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/require"

	"pgweir/internal/replication"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/slotstore"
)

const (
	notesOID = 100
	otherOID = 200

	// In the fields that rowOf takes, these stand for what has no text.
	null      = "<null>"
	unchanged = "<unchanged>"
)

// notesNeeds is what a job that stores its rows needs of the table notes.
func notesNeeds() *needs {
	return &needs{
		declared:   []value.Field{{Name: "n", Type: value.IntType}, {Name: "body", Type: value.StringType}},
		read:       []string{"n", "body"},
		retracts:   true,
		storesRows: true,
	}
}

// notesTable is notes (id int, n int, body text), with some key.
func notesTable(t *testing.T, n *needs, key ...string) *table {
	t.Helper()
	notes := &table{oid: notesOID, name: "public.notes", key: key, files: map[uint32]uint32{notesOID: 1}}
	require.NoError(t, notes.selectColumns([]*column{
		{Name: "id", Number: 1, TypeID: pgtype.Int4OID, Output: "int4out"},
		{Name: "n", Number: 2, TypeID: pgtype.Int4OID, Output: "int4out"},
		{Name: "body", Number: 3, TypeID: pgtype.TextOID, Output: "textout"},
	}, n))
	return notes
}

// fakeDatabase has one table, whose bodies can be looked up by id.
type fakeDatabase struct {
	last, current *table
	bodies        map[string]string
}

func (db *fakeDatabase) lastTable() *table { return db.last }

func (db *fakeDatabase) currentTable(context.Context) (*table, error) {
	db.last = db.current
	return db.current, nil
}

func (db *fakeDatabase) lookUp(_ context.Context, _, _ []*column, key [][]byte) ([][]byte, error) {
	body, exists := db.bodies[string(key[0])]
	if !exists {
		return nil, nil
	}
	return [][]byte{[]byte(body)}, nil
}

// translation is a translator inside transaction 7.
type translation struct {
	*translator
	t  *testing.T
	db *fakeDatabase
}

func newTranslation(t *testing.T, n *needs, described *table) *translation {
	db := &fakeDatabase{last: described, current: described}
	slot := &slotstore.Slot{Name: "slot", Source: slotstore.SourceState{Baseline: n.baselineOf(described)}}
	tr := &translation{newTranslator(n, slot, db, &recordBuffer{}), t, db}
	tr.begin(&replication.Event{Kind: replication.Begin, Position: 16, Xid: 7, Time: time.UnixMilli(1000)}, 16)
	return tr
}

// records translates events, and returns each new record as its key and its value, without the ending.
func (tr *translation) records(events ...*replication.Event) (records []string) {
	tr.t.Helper()
	tr.out.discard()
	for _, event := range events {
		require.NoError(tr.t, tr.translate(tr.t.Context(), event))
	}
	for _, record := range tr.out.records {
		text, ends := strings.CutSuffix(string(record.Value), `,"source":{"txId":7}}`)
		require.True(tr.t, ends, text)
		records = append(records, string(record.Key)+" "+text)
	}
	return records
}

func (tr *translation) requireOutOfSync(event *replication.Event, cause string) {
	tr.t.Helper()
	requireOutOfSync(tr.t, tr.translate(tr.t.Context(), event), cause)
}

func requireOutOfSync(t *testing.T, err error, cause string) {
	t.Helper()
	require.ErrorAs(t, err, new(*outOfSync))
	require.ErrorContains(t, err, cause)
}

// notesRelation announces the columns of notes, of which some are the replica identity.
func notesRelation(oid uint32, identity string) *replication.Event {
	columns := []*replication.Column{
		{Name: "id", DataType: pgtype.Int4OID}, {Name: "n", DataType: pgtype.Int4OID}, {Name: "body", DataType: pgtype.VarcharOID},
	}
	for _, c := range columns {
		if c.Name == identity || identity == "FULL" {
			c.Flags = replication.InIdentity
		}
	}
	return &replication.Event{Kind: replication.Relation, Table: oid, Columns: columns}
}

func rowOf(texts ...string) row {
	fields := make(row, len(texts))
	for i, text := range texts {
		fields[i].Unchanged = text == unchanged
		if text != null && text != unchanged {
			fields[i].Text = []byte(text)
		}
	}
	return fields
}

func insertOf(after row) *replication.Event {
	return &replication.Event{Kind: replication.Insert, Table: notesOID, New: after}
}

func updateOf(before, after row) *replication.Event {
	return &replication.Event{Kind: replication.Update, Table: notesOID, Old: before, New: after}
}

func deleteOf(before row) *replication.Event {
	return &replication.Event{Kind: replication.Delete, Table: notesOID, Old: before}
}

func truncateOf(oids ...uint32) *replication.Event {
	return &replication.Event{Kind: replication.Truncate, Tables: oids}
}

func withWholeRow(event *replication.Event) *replication.Event {
	event.Whole = true
	return event
}

func TestChangesUnderAPrimaryKey(t *testing.T) {
	n := notesNeeds()
	tr := newTranslation(t, n, notesTable(t, n, "id"))
	require.Equal(t, []string{
		`{"id":1} {"op":"c","after":{"id":1,"n":null,"body":"a\"b"}`,
		`{"id":1} {"op":"u","before":{"id":1},"after":{"id":1,"n":5,"body":""}`,
		`{"id":1} {"op":"d","before":{"id":1}`,
		`{"id":2} {"op":"c","after":{"id":2,"n":5,"body":""}`,
		`{"id":2} {"op":"d","before":{"id":2}`,
		` {"op":"t"`,
	}, tr.records(
		notesRelation(notesOID, "id"),
		insertOf(rowOf("1", null, `a"b`)),
		updateOf(nil, rowOf("1", "5", "")),
		updateOf(rowOf("1", null, null), rowOf("2", "5", "")),
		deleteOf(rowOf("2", null, null)),
		truncateOf(notesOID),
	))
	require.True(t, tr.tableChanged)
	require.EqualValues(t, 16, tr.out.records[0].Offset)
	require.EqualValues(t, 1000, tr.out.records[0].Timestamp)
}

func TestChangesWithoutAKey(t *testing.T) {
	n := notesNeeds()
	tr := newTranslation(t, n, notesTable(t, n))
	require.Equal(t,
		[]string{` {"op":"u","before":{"n":1,"body":"large"},"after":{"n":2,"body":"large"}`},
		tr.records(notesRelation(notesOID, "FULL"), withWholeRow(updateOf(rowOf("1", "1", "large"), rowOf("2", "2", unchanged)))))
	require.Nil(t, tr.out.records[0].Key)
}

func TestUnchangedLargeValuesComeFromTheTable(t *testing.T) {
	n := notesNeeds()
	tr := newTranslation(t, n, notesTable(t, n, "id"))
	tr.db.bodies = map[string]string{"2": "large"}
	require.Equal(t, []string{
		`{"id":1} {"op":"d","before":{"id":1}`, // the row has moved on since
		`{"id":1} {"op":"d","before":{"id":1}`,
		`{"id":2} {"op":"c","after":{"id":2,"n":5,"body":"large"}`,
	}, tr.records(
		notesRelation(notesOID, "id"),
		updateOf(nil, rowOf("1", "5", unchanged)),
		updateOf(rowOf("1", null, null), rowOf("2", "5", unchanged)),
	))
}

func TestUnchangedLargeKeyComesFromTheEarlierRow(t *testing.T) {
	n := notesNeeds()
	tr := newTranslation(t, n, notesTable(t, n, "body"))
	require.Equal(t,
		[]string{`{"body":"large"} {"op":"u","before":{"body":"large"},"after":{"n":5,"body":"large"}`},
		tr.records(notesRelation(notesOID, "body"), updateOf(rowOf(null, null, "large"), rowOf("1", "5", unchanged))))
}

func TestMetadataEndsEachRecord(t *testing.T) {
	out := &recordBuffer{tableMetadata: tableMetadata("shop", "public", `a"b`)}
	out.begin(transaction{xid: 7, committed: 1000})
	out.addTruncate()
	require.JSONEq(t, `{"op":"t","ts_ms":1000,"source":{"txId":7,"ts_ms":1000,"db":"shop","schema":"public","table":"a\"b"}}`,
		string(out.records[0].Value))
}

func TestOtherTablesArePassedOverOnlyInANamedPublication(t *testing.T) {
	n := notesNeeds()
	tr := newTranslation(t, n, notesTable(t, n, "id"))
	tr.requireOutOfSync(notesRelation(otherOID, "id"), "in another table")

	tr.slot.NamedPublication = "mine"
	change := insertOf(rowOf("1", "1", "a"))
	change.Table = otherOID
	require.Empty(t, tr.records(notesRelation(otherOID, "id"), change, truncateOf(otherOID)))
	require.False(t, tr.tableChanged)
	require.Equal(t, []string{` {"op":"t"`}, tr.records(truncateOf(otherOID, notesOID)))
}

func TestPartitions(t *testing.T) {
	n := notesNeeds()
	described := notesTable(t, n, "id")
	described.partitioned = true
	described.partitions = partitions{101: {Name: "first"}, 102: {Name: "second"}}
	described.files = map[uint32]uint32{101: 1, 102: 2}
	tr := newTranslation(t, n, described)
	require.Equal(t, []string{` {"op":"t"`}, tr.records(notesRelation(101, "id"), notesRelation(102, "id"), truncateOf(102, 101)))
	tr.requireOutOfSync(truncateOf(101), "a partition of it has been truncated")
	tr.requireOutOfSync(notesRelation(103, "id"), "detached or dropped since")

	grown := *described
	grown.partitions = partitions{103: {Name: "third"}}
	tr.db.current = &grown
	require.ErrorIs(t, tr.translate(t.Context(), notesRelation(103, "id")), errNewPartition)
}

func TestChangesThatNoRecordCanExpress(t *testing.T) {
	n := notesNeeds()
	tr := newTranslation(t, n, notesTable(t, n, "id"))

	retyped := notesRelation(notesOID, "id")
	retyped.Columns[0].DataType = pgtype.Int8OID
	tr.requireOutOfSync(retyped, `column "id" was missing or had another type`)

	tr.records(notesRelation(notesOID, "n"))
	tr.requireOutOfSync(deleteOf(rowOf(null, "1", null)), "under another replica identity")

	n.storesRows = false
	tr.requireOutOfSync(truncateOf(notesOID), "it has been truncated")

	n.trustsBefore = true
	tr.records(notesRelation(notesOID, "id"))
	tr.requireOutOfSync(deleteOf(rowOf("1", null, null)), "too little of the earlier row")
}

func TestEnumValueMustStillHaveItsName(t *testing.T) {
	n := notesNeeds()
	withLabels := func(labels map[string]bool) *table {
		described := notesTable(t, n, "id")
		findColumn(described.columns, "body").Output = "enum_out"
		described.labels["body"] = labels
		return described
	}
	tr := newTranslation(t, n, withLabels(map[string]bool{"old": true}))
	tr.records(notesRelation(notesOID, "id"))
	tr.db.current = withLabels(map[string]bool{"old": true, "added": true})
	require.Len(t, tr.records(insertOf(rowOf("1", "1", "old")), insertOf(rowOf("2", "1", "added")), insertOf(rowOf("3", "1", null))), 3)
	tr.requireOutOfSync(insertOf(rowOf("4", "1", "gone")), "has been renamed")
}
