package infer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"

	"pgweir/internal/format/datafile"
	"pgweir/internal/format/decode"
	"pgweir/internal/kafkaconf"
	"pgweir/internal/source"
	"pgweir/internal/sql/value"
	"pgweir/kafkain"
)

// The most that is sampled.
const (
	topicMessages = 5000 // of the oldest, and as many of the newest
	fileRows      = 100_000
	sampleBytes   = 32 << 20
)

// FromFile describes a data file as a filesystem table.
func FromFile(ctx context.Context, path string, layout datafile.Layout, log *slog.Logger) (*Table, error) {
	file, err := datafile.Open(ctx, path, layout)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var rows [][]byte
	for size := 0; len(rows) < fileRows && size < sampleBytes && ctx.Err() == nil; {
		row, err := file.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		rows = append(rows, row.Message)
		size += len(row.Message)
	}
	if len(rows) == 0 {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s has no rows to tell its columns by", path))
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	t := &Table{Name: identifier(name), Options: []Option{{"connector", "filesystem"}, {"path", absolute}}, Sampled: len(rows)}
	switch {
	case file.Headings() != nil:
		t.Format = decode.CSV
		t.describeObjects(rows)
	case file.IsParquet():
		t.Format = decode.Parquet
		t.describeObjects(rows)
	default:
		err = t.describe(ctx, rows, nil, log)
	}
	return t, cmp.Or(err, ctx.Err())
}

// FromTopic describes a topic as a kafka table, with the options that reach its cluster. It joins no group.
func FromTopic(ctx context.Context, cluster *kafkaconf.Config, topic string, connection []Option, schemas *Registry, log *slog.Logger) (*Table, error) {
	sampled, err := sampleTopic(ctx, cluster, topic)
	if err != nil {
		return nil, err
	}
	if len(sampled.messages) == 0 {
		return nil, fmt.Errorf("topic %s has no messages to tell its columns by; send it some first", topic)
	}
	t := &Table{Name: identifier(topic), Options: []Option{{"connector", "kafka"}, {"topic", topic}}, sent: sampled.sent}
	t.Options = append(t.Options, connection...)
	t.Options = append(t.Options, Option{"scan.startup.mode", "earliest-offset"})
	return t, t.describe(ctx, sampled.messages, schemas, log)
}

// topicSample is some of a topic's messages.
type topicSample struct {
	mutex    sync.Mutex
	messages [][]byte
	sent     []int64 // their timestamps, in microseconds
}

// sampleTopic reads the oldest and the newest messages of each partition, since fields come and go.
func sampleTopic(ctx context.Context, cluster *kafkaconf.Config, topic string) (*topicSample, error) {
	reader, err := kafkain.Open(cluster, []string{topic}, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	ctx, stop := source.WithoutWaiting(ctx, reader)
	defer stop()
	extents, err := reader.Extents(ctx)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	each := int64(max(topicMessages/len(extents), 1))
	var oldest, newest []source.Position
	for _, extent := range extents {
		middle := min(extent.Start+each, extent.End)
		oldest = append(oldest, source.Position{Partition: extent.Partition, Next: extent.Start, Until: middle})
		newest = append(newest, source.Position{Partition: extent.Partition, Next: max(extent.End-each, middle), Until: extent.End})
	}
	sample := &topicSample{}
	for _, from := range [][]source.Position{oldest, newest} {
		if err := sample.read(ctx, reader, from); err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
	return sample, nil
}

var errSampled = errors.New("the sample is complete")

// read adds the messages between some positions, up to half of the sample's bytes.
func (s *topicSample) read(ctx context.Context, reader source.Reader, from []source.Position) error {
	ends := map[source.Partition]int64{}
	for _, position := range from {
		ends[position.Partition] = position.Until
	}
	var size int
	lane := func(_ context.Context, chunk *source.Chunk) error {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		for _, record := range chunk.Records {
			if record.Value != nil && size < sampleBytes/2 {
				s.messages = append(s.messages, bytes.Clone(record.Value))
				s.sent = append(s.sent, record.Timestamp*value.Millisecond)
				size += len(record.Value)
			}
		}
		if chunk.Next >= ends[chunk.Partition] {
			delete(ends, chunk.Partition)
		}
		if len(ends) == 0 || size >= sampleBytes/2 {
			return errSampled
		}
		return nil
	}
	if err := reader.Read(ctx, from, func() source.Lane { return lane }); !errors.Is(err, errSampled) {
		return err
	}
	return nil
}
