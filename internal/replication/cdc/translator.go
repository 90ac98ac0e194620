package cdc

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/replication"
	"pgweir/pgstate/slotstore"
)

// database answers what the log doesn't.
type database interface {
	// lastTable returns the table as it was last inspected.
	lastTable() *table
	// currentTable inspects the table as the open transaction, or a later one, has left it.
	currentTable(ctx context.Context) (*table, error)
	// lookUp returns some values of the row that has a key now, or nil if there is none.
	lookUp(ctx context.Context, wanted, keyColumns []*column, key [][]byte) ([][]byte, error)
}

// translator turns the messages of pgoutput into records. It returns an *outOfSync for
// a message that no record can express.
type translator struct {
	needs *needs
	slot  *slotstore.Slot
	db    database
	out   *recordBuffer

	relations map[uint32]*relation // the table or its partitions, by oid
	others    map[uint32]bool      // the other tables of a named publication, by oid

	position     replication.LSN // of the open transaction's commit
	tableChanged bool            // by the open transaction
}

// relation is how the log has the rows of the table, or of one partition.
type relation struct {
	layout
	// keySuffices is set if the log has the key of an earlier row, and the job needs no more.
	keySuffices bool
	enums       []int // the fields whose values are labels of an enum
}

func newTranslator(n *needs, slot *slotstore.Slot, db database, out *recordBuffer) *translator {
	return &translator{needs: n, slot: slot, db: db, out: out, relations: map[uint32]*relation{}, others: map[uint32]bool{}}
}

// begin opens a transaction, whose records have some offset.
func (t *translator) begin(event *replication.Event, offset int64) {
	t.position = event.Position
	t.tableChanged = false
	committed := event.Time.UnixMilli()
	t.out.begin(transaction{offset: offset, timestamp: committed, xid: event.Xid, committed: committed})
}

// translate takes an event of the open transaction.
func (t *translator) translate(ctx context.Context, event *replication.Event) error {
	switch event.Kind {
	case replication.Relation:
		return t.takeRelation(ctx, event)
	case replication.Insert, replication.Update, replication.Delete:
		return t.takeChange(ctx, event)
	case replication.Truncate:
		return t.takeTruncate(event)
	default:
		return nil
	}
}

// takeRelation learns which columns the rows that follow have. The server says so for each
// partition, and again after DDL. The rows may be from before the catalog's last change.
func (t *translator) takeRelation(ctx context.Context, event *replication.Event) error {
	baseline := t.slot.Source.Baseline
	_, isPartition := baseline.Partitions[event.Table]
	if event.Table != baseline.Table && !isPartition {
		return t.takeUnknownRelation(ctx, event.Table)
	}
	current, err := t.db.currentTable(ctx)
	if err != nil {
		return err
	}
	columns := make([]*column, len(event.Columns))
	rel := &relation{keySuffices: t.needs.keySuffices(current)}
	for _, c := range current.columns {
		i := slices.IndexFunc(event.Columns, func(logged *replication.Column) bool { return logged.Name == c.Name })
		if i < 0 || !sameType(event.Columns[i].DataType, c.TypeID) {
			if c.used() {
				return outOfSyncf("column %q was missing or had another type when the change at %s was made", c.Name, t.position)
			}
			continue
		}
		columns[i] = c
		if c.identifies && event.Columns[i].Flags&replication.InIdentity == 0 {
			rel.keySuffices = false
		}
		if c.isEnum() && c.used() {
			rel.enums = append(rel.enums, i)
		}
	}
	rel.layout = newLayout(columns, current.key)
	t.relations[event.Table] = rel
	return nil
}

// sameType takes varchar for text. It needn't compare lengths or scales: where a change of
// one changes values, it rewrites the table, and the baseline shows that.
func sameType(a, b uint32) bool {
	isText := func(id uint32) bool { return id == pgtype.TextOID || id == pgtype.VarcharOID }
	return a == b || isText(a) && isText(b)
}

// takeUnknownRelation meets a table that is neither the job's nor a known partition of it.
func (t *translator) takeUnknownRelation(ctx context.Context, oid uint32) error {
	hasOthers := t.slot.NamedPublication != ""
	if hasOthers && !t.db.lastTable().partitioned {
		t.others[oid] = true
		return nil
	}
	current, err := t.db.currentTable(ctx)
	switch {
	case err != nil:
		return err
	case current.hasPartition(oid):
		return errNewPartition
	case hasOthers:
		t.others[oid] = true
		return nil
	}
	return outOfSyncf("the change at %s was made in a partition that has been detached or dropped since, "+
		"or in another table that the publication %s has been given", t.position, t.slot.Name)
}

// takeTruncate adds a record if the whole table has been emptied. The log doesn't say
// which rows went with just some of its partitions.
func (t *translator) takeTruncate(event *replication.Event) error {
	if !slices.ContainsFunc(event.Tables, func(oid uint32) bool { return !t.others[oid] }) {
		return nil
	}
	for oid := range t.db.lastTable().files {
		if !slices.Contains(event.Tables, oid) {
			return outOfSyncf("a partition of it has been truncated, and the log doesn't report the rows that it held")
		}
	}
	if !t.needs.storesRows {
		return outOfSyncf("it has been truncated, and the log doesn't report the rows that it held")
	}
	t.tableChanged = true
	t.out.addTruncate()
	return nil
}

// takeChange adds the records for one row.
func (t *translator) takeChange(ctx context.Context, event *replication.Event) error {
	rel := t.relations[event.Table]
	if rel == nil && t.others[event.Table] {
		return nil
	}
	before := event.Old
	after := event.New
	if rel == nil || !rel.fits(before) || !rel.fits(after) {
		return outOfSyncf("the publication %s has sent a row of another table", t.slot.Publication())
	}
	if err := t.checkLabels(ctx, rel, after); err != nil {
		return err
	}
	t.tableChanged = true
	if event.Kind == replication.Insert {
		t.out.addInsert(&rel.layout, after)
		return nil
	}
	if !event.Whole && !rel.keySuffices {
		return outOfSyncf("the change at %s was made under another replica identity, with too little of the earlier row", t.position)
	}
	if len(before) == 0 {
		before = after // the key has not changed
	}
	exists := event.Kind == replication.Update
	if exists && t.needs.retracts {
		var err error
		exists, err = t.fillUnchanged(ctx, rel, before, after)
		if err != nil {
			return err
		}
	}
	if exists {
		t.out.addUpdate(&rel.layout, before, event.Whole, after)
	} else {
		t.out.addDelete(&rel.layout, before, event.Whole)
	}
	return nil
}

// fits reports whether a row is absent or has the relation's fields.
func (r *relation) fits(fields row) bool { return len(fields) == 0 || len(fields) == len(r.columns) }

// checkLabels makes sure that a row's enum values still have those names. The baseline
// misses a value that was added, used and renamed between two inspections.
func (t *translator) checkLabels(ctx context.Context, rel *relation, fields row) error {
	if len(fields) == 0 {
		return nil
	}
	for _, i := range rel.enums {
		name := rel.columns[i].Name
		label := fields[i].Text
		if label == nil || t.db.lastTable().labels[name][string(label)] {
			continue
		}
		current, err := t.db.currentTable(ctx)
		if err != nil {
			return err
		}
		if !current.labels[name][string(label)] {
			return outOfSyncf("a value of the enum in column %q has been renamed since the change at %s", name, t.position)
		}
	}
	return nil
}

// fillUnchanged fills in the TOASTed values that an UPDATE left alone: from the earlier row
// if the log has them there, and otherwise from the table. A value in the table may be
// newer, or the row may be gone, which it reports. In both cases the log has a later change
// of the row, so the records end with the row as it is.
func (t *translator) fillUnchanged(ctx context.Context, rel *relation, before, after row) (exists bool, err error) {
	var missing []int
	for i, c := range rel.columns {
		switch {
		case c == nil || !after[i].Unchanged:
		case before[i].Text != nil:
			after[i] = before[i]
		case c.read:
			missing = append(missing, i)
		}
	}
	if missing == nil {
		return true, nil
	}
	var key [][]byte
	for _, i := range rel.key {
		key = append(key, after[i].Text)
	}
	values, err := t.db.lookUp(ctx, rel.columnsAt(missing), rel.columnsAt(rel.key), key)
	if err != nil || values == nil {
		return false, err
	}
	for n, i := range missing {
		after[i] = replication.Field{Text: values[n]}
	}
	return true, nil
}

func (r *relation) columnsAt(fields []int) []*column {
	columns := make([]*column, len(fields))
	for n, i := range fields {
		columns[n] = r.columns[i]
	}
	return columns
}
