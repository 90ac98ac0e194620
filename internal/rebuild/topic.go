package rebuild

import (
	"context"

	"pgweir/internal/engine"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/kafkain"
	"pgweir/pgstate/db"
)

// readTopic implements shadow.TopicReader.
func (r *rebuilder) readTopic(tx *db.Tx, topic *plan.TopicSink, take func([]source.Record) error) error {
	cluster := *topic.Kafka
	cluster.ReadCommitted = true
	reader, err := kafkain.Open(&cluster, []string{topic.Topic}, r.log)
	if err != nil {
		return &db.Stop{Err: err}
	}
	defer reader.Close()
	var extents []source.Extent
	err = tx.KeepAlive(func() error {
		if err := engine.AwaitSent(tx.Context, r.job); err != nil {
			return err
		}
		// The old job waits meanwhile, so an outage is sat out in a later attempt.
		ctx, cancel := context.WithTimeout(tx.Context, db.FirstTimeout)
		defer cancel()
		extents, err = reader.Extents(ctx)
		return err
	})
	if err != nil {
		return err
	}
	for _, extent := range extents {
		if extent.Start > 0 && !topic.Upsert {
			return db.Stopf("Kafka has deleted change events from %s, so its rows can't be compared with the new answer; "+
				"write the edited INSERT to another topic", extent.Partition)
		}
	}
	return readExtents(tx.Context, reader, extents, func(chunk *source.Chunk) (bool, error) { return true, take(chunk.Records) })
}
