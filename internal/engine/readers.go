package engine

import (
	"context"
	"slices"

	"pgweir/internal/replication"
	"pgweir/internal/replication/cdc"
	"pgweir/internal/source"
	"pgweir/internal/source/local"
	"pgweir/internal/sql/plan"
)

// openFeeds returns a reader for each Kafka cluster and each Postgres table, so that
// each topic or table is read once.
func (e *Engine) openFeeds(ctx context.Context) (feeds []*feed, err error) {
	for _, table := range e.job.Sources {
		i := slices.IndexFunc(feeds, func(f *feed) bool {
			return shareReader(f.sources[0], table)
		})
		if i < 0 {
			feeds = append(feeds, &feed{sources: []*plan.Source{table}})
		} else {
			feeds[i].sources = append(feeds[i].sources, table)
		}
	}
	for _, f := range feeds {
		f.inStep, f.inStepPatterns = topicsOf(append(keyedCopies(e.job, f.sources), changeEvents(f.sources)...))
		f.Reader, err = e.openReader(ctx, f.sources)
		if err != nil {
			return nil, err
		}
	}
	return feeds, nil
}

// shareReader reports whether two tables are on one Kafka cluster, or are one Postgres table.
func shareReader(a, b *plan.Source) bool {
	if a.CDC != nil && b.CDC != nil {
		return a.Topics[0] == b.Topics[0]
	}
	return a.Kafka != nil && a.Kafka == b.Kafka
}

// keyedCopies returns those of some tables whose records are written
// under a key with no aggregation. There the last write of a key stands, so the order
// across partitions matters.
func keyedCopies(job *plan.Job, tables []*plan.Source) (copied []*plan.Source) {
	for _, insert := range job.Inserts {
		if len(insert.Sink.Key) == 0 {
			continue
		}
		for _, flow := range insert.Flows {
			if slices.Contains(tables, flow.Source) && flow.Source.CDC == nil {
				copied = append(copied, flow.Source)
			}
		}
	}
	return copied
}

// changeEvents returns the tables whose topics hold Debezium's events. A truncation, or a change
// without a record key, may be in another partition than the earlier changes of its rows.
func changeEvents(tables []*plan.Source) (events []*plan.Source) {
	for _, table := range tables {
		if table.Retracts && table.CDC == nil && !table.Format.Upsert {
			events = append(events, table)
		}
	}
	return events
}

// topicsOf returns the topics that some tables name, and the patterns of the others.
func topicsOf(tables []*plan.Source) (topics []string, patterns source.Patterns) {
	for _, table := range tables {
		if table.Pattern != nil {
			patterns = append(patterns, table.Pattern)
		} else {
			topics = append(topics, table.Topics...)
		}
	}
	return topics, patterns
}

func (e *Engine) openReader(ctx context.Context, tables []*plan.Source) (source.Reader, error) {
	if tables[0].CDC != nil {
		return cdc.Open(ctx, e.job, tables, e.store.Slots(), e.log)
	}
	if tables[0].Local() != nil {
		return e.openLocal(ctx, tables[0])
	}
	reader, err := OpenKafka(tables, e.log)
	if e.options.Alone {
		return aloneReader{reader}, err
	}
	return reader, err
}

// openLocal opens files or a generator. A lock in the job's database says which instance reads them.
func (e *Engine) openLocal(ctx context.Context, table *plan.Source) (source.Reader, error) {
	server, err := replication.NewServer(e.job.Postgres)
	if err != nil {
		return nil, err
	}
	return local.Open(ctx, table.Name, table.Local(), &replication.SoleReader{
		Waiter:   &replication.Waiter{Log: e.log, Subject: "reading " + table.Name},
		Server:   server,
		LockName: "pgweir reader " + e.store.UUID().SlotPrefix() + table.Name,
	})
}
