package rebuild

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"pgweir/internal/format/decode"
	"pgweir/internal/operator"
	"pgweir/internal/source"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
)

// sampleSize is how many of a partition's first records are looked at.
const sampleSize = 1000

// latestBefore returns a time that no event is after which came before a sample of a partition's
// first records, given how many it has in all. An event is at most the delay ahead of those that
// follow it, or in a topic with many late events, as far as the sample shows.
func latestBefore(sample []int64, records, delay int64) int64 {
	// Several records stand for the start, since one alone may itself be late.
	const fewest, share = 3, 100
	first := sample[:min(max(records/share, fewest), int64(len(sample)))]
	var late int
	var disorder int64
	highest := sample[0]
	for _, time := range sample {
		highest = max(highest, time)
		disorder = max(disorder, highest-time)
		if highest-time > delay {
			late++
		}
	}
	const manyAreOneIn = 4
	if late*manyAreOneIn < len(sample) {
		disorder = 0
	}
	return slices.Max(first) + max(delay, disorder)
}

// sampleTimes returns the event times, on the wall clock, of the first records of each extent.
func sampleTimes(ctx context.Context, reader source.Reader, table *plan.Source, settings plan.Settings, extents []source.Extent, log *slog.Logger) (map[source.Partition][]int64, error) {
	env := expr.Env{Zone: settings.Zone}
	rows := decode.Rows{Width: len(table.Schema.Columns), Arena: &env.Arena}
	decoder := table.Format.NewDecoder(table.Schema, log)
	timeOf := expr.Compile(table.Time)
	clock := operator.NewClock(table.Time.Type, settings.Zone)
	times := map[source.Partition][]int64{}
	err := readExtents(ctx, reader, extents, func(chunk *source.Chunk) (more bool, err error) {
		for i := 0; i < len(chunk.Records) && len(times[chunk.Partition]) < sampleSize; i++ {
			rows.Reset()
			env.Arena.Reset()
			err := decoder.Decode(ctx, &chunk.Records[i], chunk.Partition, &rows)
			if _, isMalformed := errors.AsType[*decode.Malformed](err); err != nil && !isMalformed {
				return false, err
			}
			for row := range rows.Len() {
				time, err := timeOf(&env, rows.Row(row))
				if err == nil && !time.IsNull() {
					times[chunk.Partition] = append(times[chunk.Partition], clock.Wall(time.Int()))
				}
			}
		}
		return len(times[chunk.Partition]) < sampleSize, nil
	})
	return times, err
}

var errAllRead = errors.New("every partition has been read far enough")

// readExtents gives take the chunks of some partitions, one at a time, until it wants no more of
// each or has had all.
func readExtents(ctx context.Context, reader source.Reader, extents []source.Extent, take func(*source.Chunk) (more bool, err error)) error {
	var positions []source.Position
	ends := map[source.Partition]int64{} // of the partitions that are not done
	for _, extent := range extents {
		if extent.Start < extent.End {
			positions = append(positions, source.Position{Partition: extent.Partition, Next: extent.Start, Until: extent.End})
			ends[extent.Partition] = extent.End
		}
	}
	if len(positions) == 0 {
		return nil
	}
	var mutex sync.Mutex
	lane := func(_ context.Context, chunk *source.Chunk) error {
		mutex.Lock()
		defer mutex.Unlock()
		if end, open := ends[chunk.Partition]; open {
			more, err := take(chunk)
			if err != nil {
				return err
			}
			if !more || chunk.Next >= end {
				delete(ends, chunk.Partition)
			}
		}
		if len(ends) == 0 {
			return errAllRead
		}
		return nil
	}
	if err := reader.Read(ctx, positions, func() source.Lane { return lane }); !errors.Is(err, errAllRead) {
		return err
	}
	return nil
}
