package kafkain

import (
	"context"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kbin"

	"pgweir/internal/source"
)

// message decodes an entry in a format from before Kafka 0.11, which old log
// segments still hold. Version 0 has no timestamp.
func (b batch) message() (record source.Record, flags byte, err error) {
	if !b.legacy() {
		return record, 0, errMalformed
	}
	in := kbin.Reader{Src: b[magicAt+1:]}
	flags = byte(in.Int8())
	record = source.Record{Offset: b.offset(), Timestamp: -1}
	if b[magicAt] == 1 {
		record.Timestamp = in.Int64()
	}
	record.Key, record.Value = in.NullableBytes(), in.NullableBytes()
	if !in.Ok() {
		return record, 0, errMalformed
	}
	return record, flags, nil
}

// unpackLegacy adds a message to the chunk or, if it is compressed, those within it.
func (l *lane) unpackLegacy(ctx context.Context, s *slice, b batch) error {
	outer, flags, err := b.message()
	if err != nil {
		return s.fault(b, err)
	}
	if flags&codecBits == 0 {
		return l.addLegacy(ctx, s, outer)
	}
	if err := l.makeRoom(ctx, s, 0); err != nil {
		return err
	}
	var set []byte
	l.inflater.open(sarama.CompressionCodec(flags&codecBits), outer.Value)
	for done := false; !done; {
		if set, done, err = l.inflater.next(len(set)); err != nil {
			return s.fault(b, err)
		}
	}
	whole, innerNext, _ := skim(set)
	if len(whole) != len(set) {
		return s.fault(b, errMalformed)
	}
	for inner, rest := cutBatch(set); inner != nil; inner, rest = cutBatch(rest) {
		record, _, err := inner.message()
		if err != nil {
			return s.fault(b, err)
		}
		// Inner offsets may be relative, but the last is always that of the wrapper.
		record.Offset += b.next() - innerNext
		if flags&appendTimeBit != 0 {
			record.Timestamp = outer.Timestamp
		}
		if err := l.addLegacy(ctx, s, record); err != nil {
			return err
		}
	}
	return nil
}

func (l *lane) addLegacy(ctx context.Context, s *slice, record source.Record) error {
	if record.Offset < s.from || record.Offset >= s.next {
		return nil
	}
	if len(l.chunk.Records) >= chunkRecords {
		if err := l.flushSoFar(ctx, s); err != nil {
			return err
		}
	}
	l.chunk.Records = append(l.chunk.Records, record)
	return nil
}
