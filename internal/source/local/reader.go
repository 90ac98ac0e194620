// Package local reads the sources that have no server: files, and generated rows. Each is a log
// whose offsets count its records, so a job resumes in it as it does in a topic.
package local

import (
	"context"
	"fmt"
	"time"

	"pgweir/internal/retry"
	"pgweir/internal/source"
)

// The most records, and about the most bytes, in one chunk.
const (
	chunkRecords = 1000
	chunkBytes   = 1 << 20
)

// Input is a *Files or a *Generator.
type Input interface {
	// extents lists the input's logs. One that never ends has the End source.NoLimit.
	extents(ctx context.Context) ([]source.Extent, error)
	// read delivers the records of one log, from its Next to its Until.
	read(ctx context.Context, from source.Position, deliver func([]source.Record) error) error
}

// Sharer decides which instance of a job reads some partitions; see [source.Reader.Share].
type Sharer interface {
	Share(ctx context.Context, partitions []source.Partition, own func(context.Context, []source.Partition) error) error
	Waiting() string
}

// Reader reads one table's input, as that was when the reader was opened.
type Reader struct {
	Sharer
	table string
	input Input
	logs  []source.Extent
}

var _ source.Reader = (*Reader)(nil)

// Open surveys a table's input. It reads files through once, to count their records.
func Open(ctx context.Context, table string, input Input, sharer Sharer) (*Reader, error) {
	logs, err := input.extents(ctx)
	if err != nil {
		return nil, fmt.Errorf("table %s: %w", table, err)
	}
	return &Reader{Sharer: sharer, table: table, input: input, logs: logs}, nil
}

// Extents lists the logs. One that never ends has nothing waiting in it.
func (r *Reader) Extents(context.Context) ([]source.Extent, error) {
	var extents []source.Extent
	for _, extent := range r.logs {
		if extent.End == source.NoLimit {
			extent.End = 0
		}
		extents = append(extents, extent)
	}
	return extents, nil
}

// Resolve knows two bounds: the latest offsets are the logs' ends, and any other is their start.
func (r *Reader) Resolve(_ context.Context, _ []string, bound source.Bound) (map[source.Partition]int64, error) {
	offsets := map[source.Partition]int64{}
	for _, extent := range r.logs {
		switch {
		case bound.Mode != source.FromLatest:
			offsets[extent.Partition] = 0
		case extent.End == source.NoLimit:
			return nil, fmt.Errorf("table %s has no end to read to; give it a 'number-of-rows', or leave out --until-end", r.table)
		default:
			offsets[extent.Partition] = extent.End
		}
	}
	return offsets, nil
}

// Share gives all the logs to one instance.
func (r *Reader) Share(ctx context.Context, _ source.Member, own func(context.Context, []source.Partition) error) error {
	var partitions []source.Partition
	for _, extent := range r.logs {
		partitions = append(partitions, extent.Partition)
	}
	return r.Sharer.Share(ctx, partitions, own)
}

// Read reads one log after another, and then goes on reporting that all are drained.
func (r *Reader) Read(ctx context.Context, from []source.Position, newLane func() source.Lane) error {
	lane := newLane()
	for _, position := range from {
		if err := r.readLog(ctx, position, lane); err != nil {
			return err
		}
	}
	for {
		if err := retry.Sleep(ctx, time.Second); err != nil {
			return err
		}
		for _, position := range from {
			if err := lane(ctx, lastChunk(position)); err != nil {
				return err
			}
		}
	}
}

func (r *Reader) readLog(ctx context.Context, from source.Position, lane source.Lane) error {
	deliver := func(records []source.Record) error {
		chunk := &source.Chunk{Partition: from.Partition, Records: records, Next: records[len(records)-1].Offset + 1, End: from.Until}
		if from.Until == source.NoLimit {
			chunk.End = chunk.Next
		}
		chunk.Drained = chunk.Next == chunk.End
		return lane(ctx, chunk)
	}
	if from.Next < from.Until {
		if err := r.input.read(ctx, from, deliver); err != nil {
			return fmt.Errorf("table %s: %w", r.table, err)
		}
	}
	return lane(ctx, lastChunk(from))
}

// lastChunk says that a log has been read to its end.
func lastChunk(of source.Position) *source.Chunk {
	return &source.Chunk{Partition: of.Partition, Next: of.Until, End: of.Until, Drained: true}
}

// Committed does nothing: only Postgres knows how far the job has come.
func (*Reader) Committed(map[source.Partition]int64) {}

// Close does nothing: a file is open only while it is read.
func (*Reader) Close() error { return nil }
