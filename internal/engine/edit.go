package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/replication"
	"pgweir/internal/replication/relay"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/kafkain"
	"pgweir/pgstate"
	"pgweir/pgstate/db"
	"pgweir/pgstate/slotstore"
)

// register records the job or takes an edit of it, and drops the slots that edits have left unused.
func (e *Engine) register(ctx context.Context) error {
	err := e.store.RegisterWith(ctx, pgstate.Registration{
		AcceptChange: e.options.AcceptChange,
		AwaitSent:    func() error { return AwaitSent(ctx, e.job) },
	})
	if err != nil || e.options.Shadow != nil {
		return err
	}
	return DropOrphanedSlots(ctx, e.job, e.log)
}

// AwaitSent returns once all that a job has committed for its Kafka sinks is in Kafka. It fails if
// nothing is sending that.
func AwaitSent(ctx context.Context, job *plan.Job) error {
	err := relay.CheckAllSent(ctx, job.Postgres, job.Name)
	if errors.Is(err, relay.ErrUnsent) {
		return db.Stopf("job %q has records that are yet to be sent to Kafka, and the edit must wait for them; run the file as it was until they are", job.Name)
	}
	return err
}

// DropOrphanedSlots drops the replication slots that a job no longer reads. It warns of those that
// it can't reach, and the job's next start tries them again.
func DropOrphanedSlots(ctx context.Context, job *plan.Job, log *slog.Logger) error {
	slots, err := slotstore.OrphanedSlots(ctx, job.Postgres, job.Name)
	if err != nil {
		return err
	}
	for _, slot := range slots {
		urls := []string{job.Postgres, slot.Address}
		for _, table := range job.Sources {
			if table.CDC != nil {
				urls = append(urls, table.CDC.URL)
			}
		}
		reused, err := slotstore.IsReused(ctx, job.Postgres, slot)
		if err != nil {
			return err
		}
		if !reused {
			err = replication.Drop(ctx, slot, urls...)
		}
		if err != nil {
			log.Warn("a replication slot that the job no longer reads keeps WAL from being deleted; drop it with pg_drop_replication_slot",
				"slot", slot.Name, "at", slot.Address, "error", db.Redact(err))
			continue
		}
		if err := slotstore.ForgetSlot(ctx, job.Postgres, slot); err != nil {
			return err
		}
	}
	return nil
}

// locateNewTopics applies a table's startup mode to the topics that an edit has added to it.
func (e *Engine) locateNewTopics(ctx context.Context) error {
	var stored []ingest.Cursor
	err := e.retry(ctx, func() (err error) {
		stored, err = e.store.Cursors(ctx)
		return err
	})
	if err != nil {
		return err
	}
	for _, f := range e.feeds {
		for _, table := range f.sources {
			added := *table
			added.Topics = slices.DeleteFunc(slices.Clone(table.Topics), func(topic string) bool {
				return slices.ContainsFunc(stored, func(c ingest.Cursor) bool { return c.Source == table.Name && c.Topic == topic })
			})
			if table.Kafka == nil || table.FindsTopics() || len(added.Topics) == 0 {
				continue
			}
			if err := resolve(ctx, f, &added, opening(table.Start), e.starts); err != nil {
				return err
			}
		}
	}
	return nil
}

// opening marks a bound as a place to start.
func opening(start source.Bound) source.Bound {
	start.Opening = true
	return start
}

// OpenKafka returns a reader of some tables' topics, which are on one cluster.
func OpenKafka(tables []*plan.Source, log *slog.Logger) (*kafkain.Reader, error) {
	topics, patterns := topicsOf(tables)
	return kafkain.Open(tables[0].Kafka, topics, log, patterns...)
}
