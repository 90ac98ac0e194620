// Package seek gives a job new offsets and leaves its state as it is, for a topic that has been
// recreated or moved to another cluster.
package seek

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"pgweir/internal/engine"
	"pgweir/internal/ingest"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/kafkain"
	"pgweir/pgstate"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
)

// Request says where to move a job.
type Request struct {
	Target string // as the user spelt it
	Bound  source.Bound
	Topics []string // those to move; none for all
}

// Run moves the job, and returns the partitions that it has moved, and the topics that it has left
// where they were because others have been replaced and they have not. Running instances stop.
func Run(ctx context.Context, job *plan.Job, request Request, log *slog.Logger) (moves []edit.Move, spared []string, err error) {
	store, err := pgstate.New(job, log)
	if err != nil {
		return nil, nil, err
	}
	defer store.Close()
	if err := store.Find(ctx); err != nil {
		return nil, nil, err
	}
	targets, err := locate(ctx, job, request, log)
	if err != nil {
		return nil, nil, err
	}
	err = store.RegisterWith(ctx, pgstate.Registration{
		AnyTopics: true,
		AwaitSent: func() error { return engine.AwaitSent(ctx, job) },
		Rearrange: func(tx *db.Tx, change *edit.Edit) error {
			if change.NeedsRebuild(false) {
				return db.Stopf("the job file has been edited, and only its topics and addresses may differ for a seek:\n%s\n"+
					"Seek with the file as it was, and then run the edited one with --rebuild", change.Explain())
			}
			moves, err = change.PlanSeek(tx, targets)
			if err != nil {
				return err
			}
			if len(request.Topics) == 0 {
				moves, spared = spareIntact(moves)
			}
			return change.Seek(tx, request.Target, moves)
		},
	})
	return moves, spared, db.Redact(err)
}

// spareIntact leaves out the topics that are still the logs which the job has read, if some other
// is not. The seek is then meant for that one, and would have these read twice or skipped.
func spareIntact(moves []edit.Move) (rest []edit.Move, spared []string) {
	replaced := map[string]bool{}
	for _, move := range moves {
		if move.OtherLog {
			replaced[move.Topic] = true
		}
	}
	if len(replaced) == 0 {
		return moves, nil
	}
	intact := map[string]bool{}
	for _, move := range moves {
		if move.Old != nil && !replaced[move.Topic] {
			intact[move.Topic] = true
		}
	}
	return slices.DeleteFunc(moves, func(move edit.Move) bool { return intact[move.Topic] }), slices.Sorted(maps.Keys(intact))
}

// locate returns the place that the request names in each partition.
func locate(ctx context.Context, job *plan.Job, request Request, log *slog.Logger) (targets []ingest.Cursor, err error) {
	for _, table := range job.Sources {
		if table.Kafka == nil {
			continue
		}
		found, err := locateTable(ctx, table, request, log)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", table.Name, err)
		}
		targets = append(targets, found...)
	}
	for _, topic := range request.Topics {
		if !slices.ContainsFunc(targets, func(target ingest.Cursor) bool { return target.Topic == topic }) {
			return nil, fmt.Errorf("the job reads no topic named %q", topic)
		}
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("job %q reads no Kafka topic", job.Name)
	}
	return targets, nil
}

func locateTable(ctx context.Context, table *plan.Source, request Request, log *slog.Logger) (targets []ingest.Cursor, err error) {
	reader, err := engine.OpenKafka([]*plan.Source{table}, log)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	offsets, err := reader.Resolve(ctx, nil, request.Bound)
	if err != nil {
		return nil, err
	}
	extents, err := reader.Extents(ctx)
	if err != nil {
		return nil, err
	}
	for _, extent := range extents {
		next, resolved := offsets[extent.Partition]
		if resolved && (len(request.Topics) == 0 || slices.Contains(request.Topics, extent.Topic)) {
			place := ingest.Place{Source: table.Name, Partition: extent.Partition}
			targets = append(targets, ingest.Cursor{Place: place, TopicID: extent.TopicID, Next: next, End: extent.End})
		}
	}
	if request.Bound.Mode == source.FromGroup {
		return targets, checkGroup(ctx, reader, request.Bound, targets)
	}
	return targets, nil
}

// checkGroup refuses a group that has committed nothing in a topic with records. It may be misspelt,
// and all of those would be counted again.
func checkGroup(ctx context.Context, reader *kafkain.Reader, bound source.Bound, targets []ingest.Cursor) error {
	bound.OrLatest = true
	orLatest, err := reader.Resolve(ctx, nil, bound)
	if err != nil {
		return err
	}
	committed := map[string]bool{}
	for _, target := range targets {
		committed[target.Topic] = committed[target.Topic] || target.Next > 0 && orLatest[target.Partition] == target.Next
	}
	for _, target := range targets {
		if !committed[target.Topic] && target.Next < target.End {
			return fmt.Errorf("group %q has committed no offset in topic %s", bound.Group, target.Topic)
		}
	}
	return nil
}
