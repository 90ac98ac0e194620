package pgstate

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pgweir/internal/groups"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// stateTable is a table of a stage. Its columns are some that place a row, the
// Keys, and the Partials.
type stateTable struct {
	*relation
	types  []pgwire.Type
	keysAt int
	codec  groups.Codec
	layout *aggregate.Layout
	// groupKey is set in a table of DISTINCT values by slice. Its key is a group's
	// and then a value, and its hash begins with the group's.
	groupKey groups.Codec
	distinct bool
}

var (
	sliceColumn    = newColumn("slice_start", timeType.Value, "The start of the stretch of time that the row covers; -infinity without a window.")
	firstEndColumn = newColumn("first_window_end", timeType.Value, "Under allowed-lateness, the first window that the row counts in; otherwise -infinity.")
	hashColumn     = newColumn("key_hash", value.BigIntType, "A hash of the key, by which rows are found.")
	startColumn    = newColumn("window_start", timeType.Value, "The session's first event.")
	endColumn      = newColumn("window_end", timeType.Value, "The session's last event, plus the gap.")
	flushedColumn  = newColumn("flushed", value.BooleanType, "The session is published although it has not closed.")
	seenColumn     = newColumn("seen_at", timeType.Value, "A time within the session that has the value.")
	timeColumn     = newColumn("event_time", value.TimestampType(6), "The row's time, on the wall clock.")

	// originColumns say which group of which stage a row was made from.
	originColumns = []column{
		newColumn("pgweir_stage", value.IntType, "The stage that made the row."),
		newColumn("pgweir_start", timeType.Value, "The start of the window that it was made from."),
		newColumn("pgweir_end", timeType.Value, "That window's end."),
		newColumn("pgweir_hash", value.BigIntType, "The key_hash of the group that it was made from."),
	}
	originIndex = pick(originColumns, []int{0, 2, 3})
)

var reservedName = regexp.MustCompile(`^(slice_start|first_window_end|key_hash|window_start|window_end|flushed|seen_at|event_time|row_count|pgweir_.*|a[0-9]+_.*|value_[0-9]+|tableoid|ctid|[cx](min|max))$`)

func columnsFor(fields []value.Field, name func(i int) string, comment string) []column {
	columns := make([]column, len(fields))
	for i, field := range fields {
		columns[i] = newColumn(name(i), field.Type, fmt.Sprintf(comment, field.Name))
	}
	return columns
}

func valueColumns(fields []value.Field, comment string) []column {
	return columnsFor(fields, func(i int) string { return "value_" + strconv.Itoa(i+1) }, comment)
}

func (st *stage) newTable(kind, comment string, head, keys, partials []column, indexes ...[]column) *stateTable {
	t := &stateTable{keysAt: len(head), relation: ownRelation(st.name(kind),
		fmt.Sprintf("%s, for stage %d of job %s.", comment, st.Stage.Number, st.job.Name))}
	t.Columns, t.Keys, t.Partials, t.Indexes = slices.Concat(head, keys, partials), keys, partials, indexes
	t.types = typesOf(t.Columns)
	for _, key := range keys {
		t.codec = append(t.codec, key.Type.Value.Kind)
	}
	return t
}

// layOut decides the stage's tables. No column that changes is indexed, so that
// updates stay within their page.
func (st *stage) layOut() error {
	keys := columnsFor(st.Stage.Keys, func(i int) string {
		if name := st.Stage.Keys[i].Name; !reservedName.MatchString(name) {
			return name
		}
		return "key_" + strconv.Itoa(i+1) + "_" + st.Stage.Keys[i].Name
	}, "The group key %s.")
	partials := columnsFor(st.Layout.Columns, func(i int) string { return st.Layout.Columns[i].Name },
		"The partial aggregate %s. The stage's _open view combines these.")
	partials[0].Comment = "How many rows the group holds."

	switch {
	case len(st.upstream) > 0:
		return st.layOutInputs(keys)
	case st.window.Kind == windows.Session:
		st.state = st.newTable("state", "One row for each session and key", []column{startColumn, endColumn, hashColumn, flushedColumn},
			keys, partials, []column{hashColumn, endColumn}, []column{endColumn})
		for i, distinct := range st.Distinct {
			st.values = append(st.values, st.newTable("distinct"+strconv.Itoa(i+1), "The values of "+st.Stage.Aggregates[distinct.Call].Name,
				[]column{seenColumn, hashColumn}, keys, valueColumns(distinct.Fields[1:], "A value of %s."), []column{hashColumn, seenColumn}))
		}
	default:
		st.layOutSlices(keys, partials)
	}
	st.state.layout = st.Layout
	return nil
}

func (st *stage) layOutSlices(keys, partials []column) {
	const roomForUpdates = 80
	head, index := []column{sliceColumn, hashColumn}, []column{sliceColumn, hashColumn}
	if !st.window.Single() {
		head = append(head, firstEndColumn)
	}
	st.state = st.newTable("state", "One row for each slice of time and key", head, keys, partials, index)
	st.state.Fillfactor = roomForUpdates
	// How often a value occurs matters only if it can be taken back.
	var count []column
	if st.Stage.Retracts {
		count = partials[:1]
	}
	for i, distinct := range st.Distinct {
		values := st.newTable("distinct"+strconv.Itoa(i+1), "The values of "+st.Stage.Aggregates[distinct.Call].Name,
			head, slices.Concat(keys, valueColumns(distinct.Fields, "A value of %s.")), count, index)
		values.layout, values.groupKey, values.distinct = groups.CountOnly, st.Key, true
		st.values = append(st.values, values)
	}
}

func (st *stage) layOutInputs(keys []column) error {
	for _, field := range st.Stage.Values {
		if field.Type.IsNested() {
			return stop("INSERT INTO %s carries %s, of type %s, from one aggregation into another or into a Top-N; carry its fields instead",
				st.Stage.Insert.Name, field.Name, field.Type)
		}
	}
	st.state = st.newTable("state", "The rows that earlier stages have published",
		slices.Concat([]column{sliceColumn, hashColumn, timeColumn}, originColumns), keys,
		valueColumns(st.Stage.Values, "The row's %s."), []column{sliceColumn, hashColumn}, originIndex)
	st.inputs = newInputs(st)
	return nil
}

// create makes the stage's tables and view if they are missing. After an edit, a
// Top-N may carry other columns; its rows are about to be replaced.
func (st *stage) create(tx *session, edited bool) error {
	stored, err := inspectOwn(tx, st.state.relation)
	if err != nil {
		return err
	}
	var script []string
	switch {
	case stored == nil:
		for _, table := range append([]*stateTable{st.state}, st.values...) {
			script = append(script, table.sql("create"))
		}
	case st.Stage.Rank != nil && (edited || !sameColumns(stored, st.state.Columns)):
		if err := st.expireOrphans(tx); err != nil {
			return err
		}
		old := stored[len(st.state.Columns)-len(st.state.Partials):]
		script = append(script, "DROP VIEW IF EXISTS "+ident("pgweir", st.name("open"))+";")
		if len(old)+len(st.state.Partials) > 0 {
			script = append(script, render("reshape", reshape{Name: st.state.Name, Drop: old, Add: st.state.Partials}))
		}
	default:
		return nil
	}
	return tx.script(strings.Join(append(script, st.viewSQL()), "\n"))
}

type reshape struct {
	Name              string
	Drop, Add, Retype []column
}

// inspectOwn returns the columns that a table of ours has, or nil if it is missing.
func inspectOwn(tx *session, table *relation) ([]column, error) {
	found, err := findTable(tx, "pgweir", table.bare, nil)
	if err != nil || !found.exists() {
		return nil, err
	}
	columns := make([]column, len(found.columns))
	for i, stored := range found.columns {
		columns[i] = column{Name: stored.name, Type: pgwire.Type{Name: stored.typeName, OID: stored.oid}}
	}
	return columns, nil
}

func sameColumns(a, b []column) bool {
	return slices.EqualFunc(a, b, func(a, b column) bool { return a.Name == b.Name && a.Type.OID == b.Type.OID })
}
