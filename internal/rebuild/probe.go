package rebuild

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"pgweir/internal/format/decode"
	"pgweir/internal/operator"
	"pgweir/internal/source"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
)

// probeFirstTimes returns the highest event time, on the wall clock, among the first records of
// each extent. The watermark's delay bounds how much later an event before those can have been.
// It takes several records, since one alone may itself be late.
func probeFirstTimes(ctx context.Context, reader source.Reader, table *plan.Source, settings plan.Settings, extents []source.Extent, log *slog.Logger) (map[source.Partition]int64, error) {
	const fewest, most, share = 3, 1000, 100
	wanted := map[source.Partition]int64{}
	for _, extent := range extents {
		wanted[extent.Partition] = min(max((extent.End-extent.Start)/share, fewest), most)
	}
	env := expr.Env{Zone: settings.Zone}
	rows := decode.Rows{Width: len(table.Schema.Columns), Arena: &env.Arena}
	decoder := table.Format.NewDecoder(table.Schema, log)
	timeOf := expr.Compile(table.Time)
	clock := operator.NewClock(table.Time.Type, settings.Zone)
	times := map[source.Partition]int64{}
	err := readExtents(ctx, reader, extents, func(chunk *source.Chunk) (more bool, err error) {
		for i := 0; i < len(chunk.Records) && wanted[chunk.Partition] > 0; i++ {
			rows.Reset()
			env.Arena.Reset()
			err := decoder.Decode(ctx, &chunk.Records[i], chunk.Partition, &rows)
			if _, isMalformed := errors.AsType[*decode.Malformed](err); err != nil && !isMalformed {
				return false, err
			}
			for row := range rows.Len() {
				time, err := timeOf(&env, rows.Row(row))
				if err != nil || time.IsNull() {
					continue
				}
				wall := clock.Wall(time.Int())
				if highest, seen := times[chunk.Partition]; !seen || wall > highest {
					times[chunk.Partition] = wall
				}
				wanted[chunk.Partition]--
			}
		}
		return wanted[chunk.Partition] > 0, nil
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
