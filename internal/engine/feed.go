package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"pgweir/internal/ingest"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
)

// feed is a reader and the source tables that it serves.
type feed struct {
	source.Reader
	sources        []*plan.Source
	inStep         []string        // the topics whose partitions are merged by timestamp
	inStepPatterns source.Patterns // select further such topics
}

func (f *feed) serves(place ingest.Place) bool {
	return slices.ContainsFunc(f.sources, func(s *plan.Source) bool { return s.Name == place.Source })
}

// positions says where to read each partition: over all that any of its tables needs.
func (f *feed) positions(cursors []ingest.Cursor, ends map[ingest.Place]int64) (positions []source.Position) {
	at := map[source.Partition]int{}
	for _, cursor := range cursors {
		if !f.serves(cursor.Place) {
			continue
		}
		until, bounded := ends[cursor.Place]
		if !bounded {
			until = source.NoLimit
		}
		i, known := at[cursor.Partition]
		if !known {
			i = len(positions)
			at[cursor.Partition] = i
			positions = append(positions, source.Position{
				Partition: cursor.Partition, TopicID: cursor.TopicID, Next: cursor.Next, Until: until,
				Landmark: cursor.Landmark, InStep: slices.Contains(f.inStep, cursor.Topic) || f.inStepPatterns.Match(cursor.Topic),
			})
		}
		position := &positions[i]
		position.Next = min(position.Next, cursor.Next)
		position.Until = max(position.Until, until)
		if cursor.Landmark.After(position.Landmark) {
			position.Landmark = cursor.Landmark
		}
	}
	return positions
}

// offsets returns how far all of a partition's tables have come.
func (f *feed) offsets(cursors []ingest.Cursor) map[source.Partition]int64 {
	offsets := map[source.Partition]int64{}
	for _, position := range f.positions(cursors, nil) {
		offsets[position.Partition] = position.Next
	}
	return offsets
}

func (e *Engine) closeFeeds() {
	var closing sync.WaitGroup
	for _, f := range e.feeds {
		closing.Go(func() {
			if err := f.Close(); err != nil {
				e.log.Debug("closing a reader", "error", err)
			}
		})
	}
	closing.Wait()
}

// watchFeeds passes on what the readers are waiting for, to the health check and to
// status.
func (e *Engine) watchFeeds(ctx context.Context) {
	ticker := time.NewTicker(time.Second / 2)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		waiting := ""
		if e.relayWaiting != nil {
			waiting = e.relayWaiting()
		}
		for _, f := range e.feeds {
			waiting = max(waiting, f.Waiting())
		}
		if e.health.waitFor(waiting) {
			e.store.Await(ctx, waiting)
		}
	}
}

// locate turns the job's startup modes and bounds into offsets.
func (e *Engine) locate(ctx context.Context, started bool) error {
	e.starts = map[ingest.Place]int64{}
	e.ends = map[ingest.Place]int64{}
	for _, f := range e.feeds {
		for _, table := range f.sources {
			if !started {
				if err := resolve(ctx, f, table, opening(table.Start), e.starts); err != nil {
					return err
				}
			}
			if end := e.endOf(table); end != nil {
				if err := resolve(ctx, f, table, *end, e.ends); err != nil {
					return err
				}
			}
		}
	}
	if !started {
		return nil
	}
	if err := e.locateNewTopics(ctx); err != nil || !e.bounded() {
		return err
	}
	return e.checkLogs(ctx)
}

func resolve(ctx context.Context, f *feed, table *plan.Source, bound source.Bound, into map[ingest.Place]int64) error {
	var named []string
	if !table.FindsTopics() {
		named = table.Topics
	}
	offsets, err := f.Resolve(ctx, named, bound)
	for partition, offset := range offsets {
		if table.Reads(partition.Topic) {
			into[ingest.Place{Source: table.Name, Partition: partition}] = offset
		}
	}
	return err
}

// endOf returns where a table ends, or nil if it is read for ever.
func (e *Engine) endOf(table *plan.Source) *source.Bound {
	if table.End == nil && e.options.UntilEnd {
		return &source.Bound{Mode: source.FromLatest}
	}
	return table.End
}

func (e *Engine) bounded() bool {
	return !slices.ContainsFunc(e.job.Sources, func(table *plan.Source) bool { return e.endOf(table) == nil })
}

// survey lists the job's partitions as they are now. One that the job doesn't know
// yet begins where the startup mode said, or if it is newer than that, at its start.
func (e *Engine) survey(ctx context.Context) (partitions []ingest.Cursor, err error) {
	for _, f := range e.feeds {
		extents, err := f.Extents(ctx)
		if err != nil {
			return nil, err
		}
		for _, table := range f.sources {
			for _, extent := range extents {
				if !table.Reads(extent.Topic) {
					continue
				}
				place := ingest.Place{Source: table.Name, Partition: extent.Partition}
				next, resolved := e.starts[place]
				if !resolved {
					next = extent.Start
				}
				if _, known := e.ends[place]; !known && e.endOf(table) != nil {
					e.ends[place] = 0
				}
				partitions = append(partitions, ingest.Cursor{Place: place, TopicID: extent.TopicID, Next: next, End: extent.End})
			}
		}
	}
	return partitions, checkTopicNumbers(e.job.Sources, partitions)
}
