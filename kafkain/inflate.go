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

const (
	pieceBytes = 128 << 10
	// keptInflated is the most that an inflater keeps while it needs far less.
	keptInflated = 2 << 20
)

// inflater decompresses one lane's batches into a buffer that it reuses. It
// works a piece at a time, so its memory doesn't grow with the compression ratio.
type inflater struct {
	out  []byte // what was inflated since the last call of keep
	peak int    // the most in out since the last shrink

	codec sarama.CompressionCodec
	data  []byte // the open batch, still compressed
	total int    // how much of it has been inflated; 0 before the first piece

	in   bytes.Reader
	gzip gzip.Reader
	lz4  *lz4.Reader
	zstd *zstd.Decoder
}

// open turns to a batch's compressed data.
func (f *inflater) open(codec sarama.CompressionCodec, data []byte) {
	f.codec = codec
	f.data = data
	f.total = 0
}

// next inflates another piece. It returns the piece with the unread bytes that
// came before it, valid until keep is called.
func (f *inflater) next(unread int) (data []byte, done bool, err error) {
	start := len(f.out)
	if f.codec == sarama.CompressionSnappy { // it has no stream form
		done = true
		err = f.unsnappy()
	} else {
		done, err = f.readPiece()
	}
	f.total += len(f.out) - start
	if f.total > maxBatchBytes {
		err = errTooLarge
	}
	if err != nil {
		return nil, false, fmt.Errorf("decompress the record batch: %w", err)
	}
	f.peak = max(f.peak, len(f.out))
	return f.out[start-unread:], done, nil
}

func (f *inflater) readPiece() (done bool, err error) {
	stream, err := f.stream()
	if err != nil {
		return false, err
	}
	f.out = slices.Grow(f.out, pieceBytes)
	for end := len(f.out) + pieceBytes; len(f.out) < end && err == nil; {
		var n int
		n, err = stream.Read(f.out[len(f.out):end])
		f.out = f.out[:len(f.out)+n]
	}
	if errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}

// stream returns the codec's decoder, set to the open batch if that is new.
func (f *inflater) stream() (stream io.Reader, err error) {
	fresh := f.total == 0
	if fresh {
		f.in.Reset(f.data)
	}
	switch f.codec {
	case sarama.CompressionGZIP:
		if fresh {
			err = f.gzip.Reset(&f.in)
		}
		return &f.gzip, err
	case sarama.CompressionLZ4:
		if f.lz4 == nil {
			f.lz4 = lz4.NewReader(&f.in)
		} else if fresh {
			f.lz4.Reset(&f.in)
		}
		return f.lz4, nil
	case sarama.CompressionZSTD:
		if f.zstd == nil {
			f.zstd, err = zstd.NewReader(&f.in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(2*maxBatchBytes))
		} else if fresh {
			err = f.zstd.Reset(&f.in)
		}
		return f.zstd, err
	}
	return nil, fmt.Errorf("unknown compression codec %d", f.codec)
}

func (f *inflater) unsnappy() error {
	for room := len(f.data) + 1; ; room = min(2*(cap(f.out)-len(f.out)), maxBatchBytes) {
		f.out = slices.Grow(f.out, room)
		plain, err := xerial.DecodeCapped(f.out[len(f.out):], f.data)
		if !errors.Is(err, xerial.ErrDstTooSmall) {
			f.out = f.out[:len(f.out)+len(plain)]
			return err
		}
		if cap(f.out)-len(f.out) >= maxBatchBytes {
			return errTooLarge
		}
	}
}

// keep forgets all that was inflated but the last unread bytes.
func (f *inflater) keep(unread int) {
	f.out = f.out[:copy(f.out, f.out[len(f.out)-unread:])]
}

// shrink lets go of a buffer that an outsize record left behind.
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
