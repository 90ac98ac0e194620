package rebuild

import (
	"context"
	"slices"

	"pgweir/internal/engine"
	"pgweir/internal/replication/relay"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/shadow"
	"pgweir/pgstate/slotstore"
)

// finish registers the edited job, in a transaction that first reads the last records and swaps
// the results. The old instances wait for its lock meanwhile, and then find the job edited.
func (r *rebuilder) finish(ctx context.Context) error {
	// The records for a first Kafka sink need the slot that they leave through.
	if _, err := relay.Open(ctx, r.job, slotstore.New(r.job.Postgres, r.job.Name, r.rebuild.UUID), r.log); err != nil {
		return err
	}
	store, err := pgstate.New(r.job, r.log)
	if err != nil {
		return err
	}
	defer store.Close()
	var written shadow.Written
	err = store.RegisterWith(ctx, pgstate.Registration{
		AwaitSent: func() error { return engine.AwaitSent(ctx, r.job) },
		Rearrange: func(tx *db.Tx, change *edit.Edit) (err error) {
			written, err = r.swap(tx, change)
			return err
		},
	})
	if err != nil {
		return err
	}
	r.log.Info("rebuilt", "inserted", written.Inserted, "updated", written.Updated, "deleted", written.Deleted, "sent", written.Sent)
	return nil
}

// swap runs under the old job's lock, so what that has read and published stands still.
func (r *rebuilder) swap(tx *db.Tx, change *edit.Edit) (written shadow.Written, err error) {
	announced := r.rebuild.Reach()
	r.rebuild, err = r.rebuild.Review(tx, change, r.AcceptChange)
	if err != nil {
		return written, err
	}
	history, err := r.rebuild.History(tx)
	if err != nil {
		return written, err
	}
	if err := tx.KeepAlive(func() error { return r.readUpTo(tx.Context, history, r.rebuild.Ending(r.UntilEnd)) }); err != nil {
		return written, err
	}
	reread, err := edit.ReadHistory(tx, r.rebuild.Shadow)
	if err != nil {
		return written, err
	}
	for _, table := range r.rebuild.Sources() {
		addUnmatched(r.rebuild.Losses, table, history, reread)
	}
	if err := r.rebuild.CompareCounts(tx, history); err != nil {
		return written, err
	}
	if err := r.rebuild.Cut(); err != nil {
		return written, err
	}
	if !slices.Equal(announced, r.rebuild.Reach()) {
		r.logReach()
	}
	return r.rebuild.Swap(tx, r.readTopic, r.log)
}

// addUnmatched widens a source's loss by what only the shadow job's reading can show: that the old
// job had read a file which is gone, or a later event than any that is left.
func addUnmatched(losses map[string]shadow.Loss, table *plan.Source, history, reread []edit.Read) {
	for _, old := range history {
		if old.Source != table.Name || old.Next <= old.First || !table.Reads(old.Topic) {
			continue
		}
		i := slices.IndexFunc(reread, func(read edit.Read) bool { return read.Place == old.Place })
		switch {
		case i < 0:
			addLoss(losses, table, old.Until(), old.Topic+" is gone")
		case table.Kafka != nil && reread[i].First > old.First && reread[i].Highest < old.Highest:
			addLoss(losses, table, old.Highest, deletedReason(old, reread[i].First))
		}
	}
}
