package engine

import (
	"context"
	"slices"

	"pgweir/internal/replication/cdc"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/kafkain"
)

// openFeeds returns a reader for each Kafka cluster and each Postgres table, so that
// each topic or table is read once.
func (e *Engine) openFeeds(ctx context.Context) (feeds []*feed, err error) {
	for _, table := range e.job.Sources {
		i := slices.IndexFunc(feeds, func(f *feed) bool {
			return f.sources[0].Kafka == table.Kafka && (table.CDC == nil || f.sources[0].Topics[0] == table.Topics[0])
		})
		if i < 0 {
			feeds = append(feeds, &feed{sources: []*plan.Source{table}})
		} else {
			feeds[i].sources = append(feeds[i].sources, table)
		}
	}
	for _, f := range feeds {
		f.inStep = append(topicsOfKeyedCopies(e.job, f.sources), topicsOfChangeEvents(f.sources)...)
		f.Reader, err = e.openReader(ctx, f.sources)
		if err != nil {
			return nil, err
		}
	}
	return feeds, nil
}

// topicsOfKeyedCopies returns the topics, of some tables, whose records are written
// under a key with no aggregation. There the last write of a key stands, so the order
// across partitions matters.
func topicsOfKeyedCopies(job *plan.Job, tables []*plan.Source) (topics []string) {
	for _, insert := range job.Inserts {
		if len(insert.Sink.Key) == 0 {
			continue
		}
		for _, flow := range insert.Flows {
			if slices.Contains(tables, flow.Source) && flow.Source.CDC == nil {
				topics = append(topics, flow.Source.Topics...)
			}
		}
	}
	return topics
}

// topicsOfChangeEvents returns the topics that hold Debezium's events. A truncation, or a change
// without a record key, may be in another partition than the earlier changes of its rows.
func topicsOfChangeEvents(tables []*plan.Source) (topics []string) {
	for _, table := range tables {
		if table.Retracts && table.CDC == nil && !table.Format.Upsert {
			topics = append(topics, table.Topics...)
		}
	}
	return topics
}

func (e *Engine) openReader(ctx context.Context, tables []*plan.Source) (source.Reader, error) {
	if tables[0].CDC != nil {
		return cdc.Open(ctx, e.job, tables, e.store.Slots(), e.log)
	}
	var topics []string
	for _, table := range tables {
		topics = append(topics, table.Topics...)
	}
	slices.Sort(topics)
	return kafkain.Open(tables[0].Kafka, slices.Compact(topics), e.log)
}
