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
	record.Key = in.NullableBytes()
	record.Value = in.NullableBytes()
	if !in.Ok() {
		return record, 0, errMalformed
	}
	return record, flags, nil
}

// unpackLegacy adds a message to the chunk or, if it is compressed, those within it.
func (u *unpacker) unpackLegacy(ctx context.Context, part *replyPart, b batch) error {
	outer, flags, err := b.message()
	if err != nil {
		return part.fault(b, err)
	}
	if flags&codecBits == 0 {
		return u.addLegacy(ctx, part, outer)
	}
	if err := u.makeRoom(ctx, part, 0); err != nil {
		return err
	}
	var set []byte
	u.inflater.open(sarama.CompressionCodec(flags&codecBits), outer.Value)
	for done := false; !done; {
		set, done, err = u.inflater.next(len(set))
		if err != nil {
			return part.fault(b, err)
		}
	}
	whole, innerNext, _ := wholeBatches(set)
	if len(whole) != len(set) {
		return part.fault(b, errMalformed)
	}
	for inner, rest := cutBatch(set); inner != nil; inner, rest = cutBatch(rest) {
		record, _, err := inner.message()
		if err != nil {
			return part.fault(b, err)
		}
		// Inner offsets may be relative, but the last is always that of the wrapper.
		record.Offset += b.next() - innerNext
		if flags&appendTimeBit != 0 {
			record.Timestamp = outer.Timestamp
		}
		if err := u.addLegacy(ctx, part, record); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addLegacy(ctx context.Context, part *replyPart, record source.Record) error {
	if record.Offset < part.from || record.Offset >= part.next {
		return nil
	}
	if len(u.chunk.Records) >= chunkRecords {
		if err := u.flushSoFar(ctx, part); err != nil {
			return err
		}
	}
	u.chunk.Records = append(u.chunk.Records, record)
	return nil
}
