package kafkain

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/IBM/sarama"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// keptInflated is the most that an inflater keeps while its batches need far less.
const keptInflated = 2 << 20

// inflater decompresses one lane's batches into a buffer that it reuses. As it
// works a batch at a time, its memory doesn't depend on the size of a fetch.
type inflater struct {
	out  []byte // what was inflated since the last reset
	peak int    // the most in out since the last shrink

	in   bytes.Reader
	gzip gzip.Reader
	lz4  *lz4.Reader
	zstd *zstd.Decoder
}

// inflate returns data decompressed. The result is valid until reset.
func (f *inflater) inflate(codec sarama.CompressionCodec, data []byte) ([]byte, error) {
	if codec == sarama.CompressionNone || len(data) == 0 {
		return data, nil
	}
	start := len(f.out)
	f.in.Reset(data)
	var err error
	switch codec {
	case sarama.CompressionGZIP:
		if err = f.gzip.Reset(&f.in); err == nil {
			err = f.drain(&f.gzip)
		}
	case sarama.CompressionSnappy:
		err = f.unsnappy(data)
	case sarama.CompressionLZ4:
		if f.lz4 == nil {
			f.lz4 = lz4.NewReader(nil)
		}
		f.lz4.Reset(&f.in)
		err = f.drain(f.lz4)
	case sarama.CompressionZSTD:
		err = f.unzstd(data)
	default:
		return nil, fmt.Errorf("the record batch has the unknown compression codec %d", codec)
	}
	if err == nil && len(f.out)-start > maxBatchBytes {
		err = errTooLarge
	}
	if err != nil {
		return nil, fmt.Errorf("decompress %s: %w", codec, err)
	}
	f.peak = max(f.peak, len(f.out))
	return f.out[start:], nil
}

// drain appends a stream, or enough of it to show that it is too long.
func (f *inflater) drain(stream io.Reader) error {
	out := bytes.NewBuffer(f.out)
	_, err := out.ReadFrom(io.LimitReader(stream, maxBatchBytes+1))
	f.out = out.Bytes()
	return err
}

func (f *inflater) unsnappy(data []byte) error {
	for room := len(data); ; room = min(2*(cap(f.out)-len(f.out)), maxBatchBytes) {
		f.out = slices.Grow(f.out, room)
		plain, err := xerial.DecodeCapped(f.out[len(f.out):], data)
		if !errors.Is(err, xerial.ErrDstTooSmall) {
			f.out = f.out[:len(f.out)+len(plain)]
			return err
		}
		if cap(f.out)-len(f.out) >= maxBatchBytes {
			return errTooLarge
		}
	}
}

func (f *inflater) unzstd(data []byte) (err error) {
	if f.zstd == nil {
		f.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBatchBytes))
		if err != nil {
			return err
		}
	}
	// Spare room lets the decoder use its fast copies, and spares it growing by the exact size.
	f.out, err = f.zstd.DecodeAll(data, slices.Grow(f.out, chunkInflated))
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return errTooLarge
	}
	return err
}

func (f *inflater) reset() { f.out = f.out[:0] }

// shrink lets go of a buffer that an outsize batch left behind.
func (f *inflater) shrink() {
	if cap(f.out) > keptInflated && f.peak < cap(f.out)/8 {
		f.out = nil
	}
	f.peak = 0
}

func (f *inflater) close() {
	if f.zstd != nil {
		f.zstd.Close()
	}
}
