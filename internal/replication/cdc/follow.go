package cdc

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/replication"
)

const (
	inspectEvery = time.Second
	reportEvery  = 500 * time.Millisecond

	// Storing a position writes log itself, so on a quiet table the position follows the
	// log only once it has grown by far more than that, and otherwise now and then.
	quietBytes = 1 << 20
	quietTime  = time.Minute

	inIdentity = 1 // a flag of a logged column
)

// follower turns one replication connection's events into chunks.
type follower struct {
	*Reader
	conn  *pgx.Conn // for the catalog, and for values that the log lacks
	out   *chunkWriter
	until int64

	table     *table
	known     partitions       // those whose rows the job has all seen
	shapes    map[uint32]shape // of the table or its partitions, by oid
	others    map[uint32]bool  // the other tables of a named publication, by oid
	inspected time.Time
	behind    bool // at the last inspection, the stream had not reached the one before's log end

	position int64 // every transaction that committed before it has been gathered
	next     int64 // the position, or an earlier one if only other tables have changed since
	moved    time.Time

	open     bool // in a transaction
	gathered bool // the transaction has changed the table
	offset   int64
	xid      uint32
}

// shape is how the log has the rows of a table or partition.
type shape struct {
	layout
	keyed bool // the layout's key is all that the job needs of an earlier row
}

// follow delivers changes until it fails.
func (r *Reader) follow(ctx context.Context, conn *pgx.Conn, out *chunkWriter, until int64) error {
	from := out.chunk.Next
	f := &follower{Reader: r, conn: conn, out: out, until: until, position: from, next: from, moved: time.Now(), shapes: map[uint32]shape{}, others: map[uint32]bool{}}
	if err := f.refresh(ctx); err != nil {
		return err
	}
	if err := f.learnPartitions(ctx); err != nil {
		return err
	}
	stream, err := f.subscribe(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	r.stream.Store(stream)
	for r.Clear(); ; {
		event, err := stream.Next()
		if err != nil {
			return err
		}
		if err := f.take(ctx, event); err != nil {
			return err
		}
		if err := f.pass(ctx, event.Kind, stream.Buffered()); err != nil {
			return err
		}
	}
}

// subscribe starts a stream at the follower's position.
func (f *follower) subscribe(ctx context.Context) (*replication.Stream, error) {
	stream, err := f.server.Dial(ctx)
	if err != nil {
		return nil, err
	}
	var confirmed replication.LSN
	from := replication.LSN(f.position)
	if err = stream.Start(ctx, replication.Subscription{Slot: f.slot.Name, Publication: f.slot.Publication(), From: from}); err == nil {
		confirmed, err = replication.Confirmed(ctx, f.conn, f.slot.Name)
	}
	if confirmed > from { // the server would skip ahead without a word
		err = f.broken("something else has read the replication slot %s up to %s, and the job only up to %s", f.slot.Name, confirmed, from)
	}
	if err != nil {
		stream.Close()
		return nil, err
	}
	return stream, nil
}

func (f *follower) refresh(ctx context.Context) error {
	t, err := f.inspect(ctx, f.conn)
	if err != nil {
		return err
	}
	f.behind = f.table == nil || f.position < int64(f.table.logEnd)
	f.table, f.inspected = t, time.Now()
	return f.checkPartitions()
}

func (f *follower) take(ctx context.Context, event *replication.Event) error {
	if f.next >= f.until {
		return nil
	}
	switch position := int64(event.Position); event.Kind {
	case replication.Begin:
		if position >= f.until {
			f.position, f.next = f.until, f.until
			return nil
		}
		f.gathered = false
		f.open, f.offset, f.xid = true, position, event.Xid
		committed := event.Time.UnixMilli()
		f.out.begin(transaction{offset: position, timestamp: committed, xid: event.Xid, committed: committed})
	case replication.Commit:
		f.open = false
		f.position = position
		// A named publication may have the job's own tables, which storing a position writes.
		f.advance(f.gathered)
	case replication.Keepalive:
		if f.open {
			return nil
		}
		f.position = max(f.position, position)
		f.advance(false)
	case replication.Relation:
		return f.reshape(ctx, event)
	case replication.Insert, replication.Update, replication.Delete:
		return f.change(ctx, event)
	case replication.Truncate:
		return f.checkTruncate(event)
	default:
	}
	return nil
}

// advance brings the position that is to be stored up to date, if the table has changed
// or has been quiet for long enough.
func (f *follower) advance(changed bool) {
	quiet := time.Since(f.moved)
	if changed || f.position >= f.until || quiet >= quietTime || f.position-f.next >= quietBytes && quiet >= inspectEvery {
		f.next = f.position
		f.moved = time.Now()
	}
}

// pass delivers a chunk if one is due. A transaction that has been delivered in part
// holds up the job's commits, so its end goes out at once.
func (f *follower) pass(ctx context.Context, last replication.Kind, more bool) error {
	out := f.out
	if f.open && !out.full() || !f.open && more && !out.full() && !out.chunk.Unfinished && last != replication.Keepalive {
		return nil
	}
	if time.Since(f.inspected) >= inspectEvery {
		if err := f.refresh(ctx); err != nil {
			return err
		}
		if !f.open && !out.chunk.Unfinished && len(f.table.partitions) > len(f.known) {
			return errNewPartition
		}
	}
	end := f.next
	if f.behind = f.behind && f.position < int64(f.table.logEnd); f.behind {
		end = int64(f.table.logEnd)
	}
	switch {
	case f.open:
		return out.deliverPart(ctx, end)
	case f.next != out.chunk.Next || end != out.chunk.End || time.Since(out.sentAt) >= reportEvery:
		return out.deliver(ctx, f.next, end)
	}
	return nil
}

// reshape learns which columns the rows that follow have. They may be from before the
// catalog's last change, and come after each change and for each partition.
func (f *follower) reshape(ctx context.Context, event *replication.Event) error {
	if _, known := f.known[event.Table]; !known && event.Table != f.table.oid {
		return f.meet(ctx, event.Table)
	}
	if err := f.refresh(ctx); err != nil {
		return err
	}
	s := shape{layout{columns: make([]*column, len(event.Columns))}, !f.needs.retracts || f.needs.keysSuffice(f.table)}
	isText := func(id uint32) bool { return id == pgtype.TextOID || id == pgtype.VarcharOID }
	for i := range f.table.columns {
		c := &f.table.columns[i]
		at := slices.IndexFunc(event.Columns, func(logged *replication.Column) bool { return logged.Name == c.Name })
		switch {
		case at >= 0 && (event.Columns[at].DataType == c.TypeID && event.Columns[at].TypeModifier == c.Modifier ||
			isText(event.Columns[at].DataType) && isText(c.TypeID)):
			s.columns[at] = c
			s.keyed = s.keyed && (!f.needs.retracts || !c.inKey || event.Columns[at].Flags&inIdentity != 0)
		case c.read:
			return f.broken("column %q was missing or had another type when the change at %s was made", c.Name, replication.LSN(f.offset))
		}
	}
	s.layout = newLayout(s.columns, f.table.key)
	f.shapes[event.Table] = s
	return nil
}

// change adds the event for one row.
func (f *follower) change(ctx context.Context, event *replication.Event) error {
	old, row := event.Old, event.New
	s, described := f.shapes[event.Table]
	if !described && f.others[event.Table] {
		return nil
	}
	if !described || len(old) > 0 && len(old) != len(s.columns) || len(row) > 0 && len(row) != len(s.columns) {
		return f.broken("the publication %s has sent a row of another table", f.slot.Publication())
	}
	f.gathered = true
	if event.Kind == replication.Insert {
		f.out.addInsert(&s.layout, row)
		return nil
	}
	if !event.Whole && !s.keyed {
		return f.broken("the change at %s was made under another replica identity, with too little of the earlier row, so it can't be taken back", replication.LSN(f.offset))
	}
	if len(old) == 0 {
		old = row // the key has not changed
	}
	exists := event.Kind == replication.Update
	if exists && f.needs.retracts {
		var err error
		if exists, err = f.complete(ctx, s.columns, old, row); err != nil {
			return err
		}
	}
	if exists {
		f.out.addUpdate(&s.layout, old, event.Whole, row)
	} else {
		f.out.addDelete(&s.layout, old, event.Whole)
	}
	return nil
}
