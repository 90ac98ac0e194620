package kafkain

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/IBM/sarama"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"pgweir/internal/source"
)

func compress(t require.TestingT, name string, data []byte) ([]byte, int16) {
	if name == "none" {
		return data, 0
	}
	if name == "xerial" { // snappy as Java frames it
		return xerial.Encode(nil, data), int16(sarama.CompressionSnappy)
	}
	compressor, err := kgo.DefaultCompressor(codecs[name])
	require.NoError(t, err)
	packed, codec := compressor.Compress(new(bytes.Buffer), data)
	return packed, int16(codec)
}

// seal fills in a batch's lengths and checksum.
func seal(header kmsg.RecordBatch) []byte {
	header.Magic, header.Length = 2, int32(recordsAt-entryPrefix+len(header.Records))
	header.CRC = int32(crc32.Checksum(header.AppendTo(nil)[attributesAt:], castagnoli))
	return header.AppendTo(nil)
}

func encodeBatch(t require.TestingT, header kmsg.RecordBatch, codec string, records ...kmsg.Record) []byte {
	var data []byte
	for _, record := range records {
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		data = record.AppendTo(data)
	}
	packed, bits := compress(t, codec, data)
	header.Records, header.NumRecords, header.Attributes = packed, int32(len(records)), header.Attributes|bits
	return seal(header)
}

func encodeMessage(version byte, offset, timestamp int64, flags int16, value []byte) []byte {
	data := (&kmsg.MessageV0{Offset: offset, Attributes: int8(flags), Value: value}).AppendTo(nil)
	if version == 1 {
		data = (&kmsg.MessageV1{Offset: offset, Magic: 1, Attributes: int8(flags), Timestamp: timestamp, Value: value}).AppendTo(nil)
	}
	binary.BigEndian.PutUint32(data[sizeAt:], uint32(len(data)-entryPrefix))
	binary.BigEndian.PutUint32(data[entryPrefix:], crc32.ChecksumIEEE(data[magicAt:]))
	return data
}

// unpackSet does with a record set what a fetcher and its lane do.
func unpackSet(set []byte, from int64, aborted ...*sarama.AbortedTransaction) (records []source.Record, next int64, err error) {
	g := &reading{records: map[int32][]source.Record{}, last: map[int32]source.Chunk{}, chunks: map[int32]int{}}
	c := partitionState{Position: source.Position{Next: from, Until: source.NoLimit}}
	part, _ := c.advance(&sarama.FetchResponseBlock{AbortedTransactions: aborted}, set, sarama.ReadCommitted)
	l := makeLane(g.take, 0)
	defer l.inflater.close()
	err = l.unpack(context.Background(), &part)
	return g.records[0], g.last[0].Next, err
}

// The log has interleaved transactions, compaction gaps, emptied batches and broker
// timestamps, and the reply may end within a batch.
func TestAnyLogGivesItsCommittedRecords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			set      []byte
			want     []source.Record
			aborted  []*sarama.AbortedTransaction
			offset   int64
			aborting = map[int64]bool{} // has the producers with an open transaction
		)
		for range rapid.IntRange(1, 12).Draw(t, "batches") {
			producer := rapid.Int64Range(0, 2).Draw(t, "producer")
			header := kmsg.RecordBatch{FirstOffset: offset, ProducerID: producer, FirstTimestamp: 1000, MaxTimestamp: 7000}
			abort, open := aborting[producer]
			if open && rapid.Bool().Draw(t, "end") {
				header.Attributes = controlBit | transactionalBit
				set = append(set, encodeBatch(t, header, "none", kmsg.Record{Key: []byte{0, 0, 0, map[bool]byte{false: 1}[abort]}})...)
				delete(aborting, producer)
				offset++
				continue
			}
			if producer > 0 {
				header.Attributes = transactionalBit
				if !open {
					abort = rapid.Bool().Draw(t, "abort")
					if aborting[producer] = abort; abort {
						aborted = slices.Insert(aborted, 0, &sarama.AbortedTransaction{ProducerID: producer, FirstOffset: offset})
					}
				}
			}
			appendTime := rapid.Bool().Draw(t, "appendTime")
			if appendTime {
				header.Attributes |= appendTimeBit
			}
			var records []kmsg.Record
			value := bytes.Repeat([]byte{byte(offset)}, rapid.SampledFrom([]int{1, 63, 64, 300}).Draw(t, "size"))
			for i := range rapid.SampledFrom([]int32{0, 1, 3, chunkRecords, 1500}).Draw(t, "records") {
				records = append(records, kmsg.Record{OffsetDelta: 2 * i, TimestampDelta64: int64(5 - i%9), Value: value})
				record := source.Record{Offset: offset + int64(2*i), Timestamp: int64(1005 - i%9), Value: value}
				if appendTime {
					record.Timestamp = 7000
				}
				if !abort {
					want = append(want, record)
				}
			}
			header.LastOffsetDelta = int32(2 * len(records))
			codec := rapid.SampledFrom([]string{"none", "gzip", "snappy", "xerial", "lz4", "zstd"}).Draw(t, "codec")
			set = append(set, encodeBatch(t, header, codec, records...)...)
			offset += int64(header.LastOffsetDelta) + 1
		}
		cut := encodeBatch(t, kmsg.RecordBatch{FirstOffset: offset}, "none", kmsg.Record{})
		set = append(set, cut[:rapid.IntRange(0, len(cut)-1).Draw(t, "cut")]...)
		from := rapid.Int64Range(0, offset).Draw(t, "from")
		want = slices.DeleteFunc(want, func(r source.Record) bool { return r.Offset < from })

		got, next, err := unpackSet(set, from, aborted...)
		require.NoError(t, err)
		require.Equal(t, offset, next)
		require.True(t, slices.EqualFunc(want, got, func(a, b source.Record) bool {
			return a.Offset == b.Offset && a.Timestamp == b.Timestamp && bytes.Equal(a.Value, b.Value)
		}), "%d records wanted, %d read", len(want), len(got))
	})
}

func TestLegacyMessages(t *testing.T) {
	v := []byte("v")
	absolute, gzip := compress(t, "gzip", slices.Concat(encodeMessage(0, 2, 0, 0, v), encodeMessage(0, 3, 0, 0, v)))
	relative, snappy := compress(t, "xerial", slices.Concat(encodeMessage(1, 0, 50, 0, v), encodeMessage(1, 2, 60, 0, nil)))
	got, next, err := unpackSet(slices.Concat(
		encodeMessage(0, 0, 0, 0, v), encodeMessage(0, 1, 0, 0, v), encodeMessage(0, 3, 0, gzip, absolute),
		encodeMessage(1, 4, 40, 0, v), encodeMessage(1, 7, 70, snappy, relative), encodeMessage(1, 10, 99, snappy|appendTimeBit, relative),
	), 1)
	require.NoError(t, err)
	require.EqualValues(t, 11, next)
	require.Equal(t, []source.Record{
		{Offset: 1, Timestamp: -1, Value: v}, {Offset: 2, Timestamp: -1, Value: v}, {Offset: 3, Timestamp: -1, Value: v},
		{Offset: 4, Timestamp: 40, Value: v}, {Offset: 5, Timestamp: 50, Value: v}, {Offset: 7, Timestamp: 60},
		{Offset: 8, Timestamp: 99, Value: v}, {Offset: 10, Timestamp: 99},
	}, got)
}

func TestBadBatchesAreNamed(t *testing.T) {
	flipped := encodeBatch(t, kmsg.RecordBatch{FirstOffset: 9}, "none", kmsg.Record{Value: []byte("value")})
	flipped[len(flipped)-2] ^= 1
	_, _, err := unpackSet(flipped, 0)
	require.ErrorContains(t, err, "at offset 9: the record batch is corrupt")

	_, _, err = unpackSet(seal(kmsg.RecordBatch{NumRecords: 1, Records: []byte{12, 0, 0, 0, 1, 100, 0}}), 0)
	require.ErrorIs(t, err, errMalformed)

	for _, codec := range []string{"gzip", "snappy", "xerial", "lz4", "zstd"} {
		_, _, err = unpackSet(encodeBatch(t, kmsg.RecordBatch{}, codec, kmsg.Record{Value: make([]byte, maxBatchBytes)}), 0)
		require.ErrorIs(t, err, errTooLarge, codec)
	}
}

func FuzzBatch(f *testing.F) {
	valid := batch(encodeBatch(f, kmsg.RecordBatch{}, "none", kmsg.Record{Key: []byte("key0"), Headers: []kmsg.Header{{Key: "h"}}}))
	f.Add(int16(0), valid.records())
	f.Add(int16(controlBit), valid.records())
	f.Add(int16(0), encodeMessage(1, 0, 0, 0, []byte("v")))
	f.Fuzz(func(t *testing.T, flags int16, data []byte) {
		sealed := seal(kmsg.RecordBatch{Attributes: flags, LastOffsetDelta: 100, Records: data})
		for _, set := range [][]byte{data, sealed, encodeMessage(1, 100, 0, flags, data)} {
			records, next, err := unpackSet(set, 0)
			if err == nil && len(records) > 0 {
				require.Less(t, records[len(records)-1].Offset, next)
			}
		}
		if relay := (&fetchInterceptor{}); relay.extractBatches(data, fetchVersion) == nil {
			require.LessOrEqual(t, len(relay.unread), len(data)+4)
		}
	})
}
