package cdc

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
)

// loadSlot reads the job's record of the slot, which another instance may have changed.
func (r *Reader) loadSlot(ctx context.Context) error {
	slot, err := r.store.ReadSlot(ctx, "source "+r.partition.Topic)
	if err != nil {
		return err
	}
	r.slot = slot
	return nil
}

// provideSlot makes the slot and the publication, unless the job has them. It takes
// advisory locks, which last until the caller closes the connection.
func (r *Reader) provideSlot(ctx context.Context, conn *pgx.Conn, t *table) error {
	if !r.slot.Ready && r.needs.Publication != "" {
		if err := r.provideNamedPublication(ctx, conn); err != nil {
			return err
		}
	}
	defaultName := fmt.Sprintf("%s%016x", r.store.UUID().SlotPrefix(), xxhash.Sum64String(r.partition.Topic))
	slot, err := r.server.Provide(ctx, conn, r.store, r.Waiter, replication.Request{
		Purpose:          r.slot.Purpose,
		Name:             cmp.Or(r.needs.Slot, defaultName),
		NamedPublication: r.needs.Publication,
		Tables:           t.publicationClause(),
	})
	if err != nil {
		return err
	}
	r.slot = slot
	return nil
}

// repairSlot makes the slot and the publication again if one of them no longer delivers
// the table's changes. That loses changes, so it is right only before a snapshot.
func (r *Reader) repairSlot(ctx context.Context, conn *pgx.Conn) error {
	if err := replication.Check(ctx, conn); err != nil {
		return err
	}
	// A table that is being made again may be missing for a while, or lack its key.
	// Neither error is wrapped, so that the job waits.
	t, err := r.describe(ctx, conn)
	if errors.Is(err, errNoTable) {
		return errors.New("the table has been dropped or renamed")
	}
	if err != nil {
		return err
	}
	if err := r.needs.check(t); err != nil {
		if t.oid != r.slot.Source.Baseline.Table {
			return errors.New(err.Error())
		}
		return err
	}
	_, err = replication.Confirmed(ctx, conn, r.slot.Name)
	lost := errors.Is(err, replication.ErrSlotLost)
	if err != nil && !lost {
		return err
	}
	if r.slot.Ready && t.published && !lost {
		return nil
	}
	if err := r.store.AbandonSlot(ctx, r.slot.Purpose); err != nil {
		return err
	}
	r.slot.Ready = false
	return r.provideSlot(ctx, conn, t)
}

// checkLog makes sure that the server still has the log from an offset on.
func (r *Reader) checkLog(ctx context.Context, conn *pgx.Conn, next int64) error {
	_, err := replication.Confirmed(ctx, conn, r.slot.Name)
	if errors.Is(err, replication.ErrSlotLost) {
		return outOfSyncf("the replication slot %s can't deliver the changes that the job has yet to read: %v", r.slot.Name, err)
	}
	if err != nil {
		return err
	}
	end, err := replication.LogEnd(ctx, conn)
	if err == nil && r.positionOf(next) > end {
		return outOfSyncf("the job has read the log up to %s, and the server's ends at %s, as after a restore", r.positionOf(next), end)
	}
	return err
}

// subscribe starts a stream at an offset.
func (r *Reader) subscribe(ctx context.Context, conn *pgx.Conn, offset int64) (*replication.Stream, error) {
	stream, err := r.server.Dial(ctx)
	if err != nil {
		return nil, err
	}
	from := r.positionOf(offset)
	err = stream.Start(ctx, replication.Subscription{Slot: r.slot.Name, Publication: r.slot.Publication(), From: from})
	if err == nil {
		err = r.checkUnread(ctx, conn, from)
	}
	if err != nil {
		stream.Close()
		return nil, err
	}
	return stream, nil
}

// checkUnread makes sure that the slot has not moved past a position, since the server
// would skip ahead without a word. The caller's stream holds the slot, so it stays put.
func (r *Reader) checkUnread(ctx context.Context, conn *pgx.Conn, from replication.LSN) error {
	confirmed, err := replication.Confirmed(ctx, conn, r.slot.Name)
	if err == nil && confirmed > from {
		return outOfSyncf("something else has read the replication slot %s up to %s, and the job only up to %s", r.slot.Name, confirmed, from)
	}
	return err
}

// nextEvent waits for a stream's next event.
func (r *Reader) nextEvent(stream *replication.Stream) (*replication.Event, error) {
	event, err := stream.Next()
	if err != nil && replication.IsUndefined(err) {
		return nil, outOfSyncf("the publication %s was missing when a change was made", r.slot.Publication())
	}
	return event, err
}
