package datafile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
)

// maxHeld is the largest Parquet stream that is kept in memory.
const maxHeld = 1 << 30

// spoolParquet copies a stream to a temporary file, as Parquet is read from its end.
func (r *Reader) spoolParquet(in io.Reader) error {
	spool, err := os.CreateTemp("", "pgweir-*.parquet")
	if err != nil {
		return r.holdParquet(in)
	}
	r.cleanUp = append(r.cleanUp, spool.Close, func() error { return os.Remove(spool.Name()) })
	size, err := io.Copy(spool, in)
	if err != nil {
		return fmt.Errorf("copy the Parquet file: %w", err)
	}
	return r.startParquet(spool, size)
}

// holdParquet reads a stream into memory, where there is no temporary folder, as in a container.
func (r *Reader) holdParquet(in io.Reader) error {
	content, err := io.ReadAll(io.LimitReader(in, maxHeld+1))
	if err != nil {
		return fmt.Errorf("read the Parquet file: %w", err)
	}
	if len(content) > maxHeld {
		return fmt.Errorf("a Parquet stream of more than %d GB needs a temporary folder; set TMPDIR to one that can be written, or name the file itself", maxHeld>>30)
	}
	return r.startParquet(bytes.NewReader(content), int64(len(content)))
}

// recoverDamaged turns a panic into an error: the library trusts a file's metadata.
func recoverDamaged(err *error) {
	if problem := recover(); problem != nil {
		*err = fmt.Errorf("the Parquet file is damaged: %v", problem)
	}
}

// emptyAllowed is a codec that reads no bytes as no bytes. That is what Java's writer
// stores for a version 2 page of only NULLs, though it isn't valid compressed data.
type emptyAllowed struct{ compress.Codec }

func (c emptyAllowed) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil
	}
	return c.Codec.Decode(dst, src)
}

var parquetCodecs = parquet.FileCompressionCodecs(
	emptyAllowed{&parquet.Snappy}, emptyAllowed{&parquet.Gzip}, emptyAllowed{&parquet.Brotli},
	emptyAllowed{&parquet.Zstd}, emptyAllowed{&parquet.Lz4Raw},
)

func (r *Reader) startParquet(in io.ReaderAt, size int64) (err error) {
	defer recoverDamaged(&err)
	file, err := parquet.OpenFile(in, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquetCodecs)
	if err != nil {
		return fmt.Errorf("the Parquet file is damaged or cut short: %s", err.Error()) // not wrapped: it can be io.EOF
	}
	var columns int
	root, err := newNode(file.Schema(), "", &node{}, &columns)
	if err != nil {
		return err
	}
	// Some writers leave the file's own count of rows at 0.
	var total int64
	for _, group := range file.RowGroups() {
		total += group.NumRows()
	}
	reader := parquet.NewReader(file)
	r.cleanUp = append([]func() error{reader.Close}, r.cleanUp...)
	var (
		rows   = make([]parquet.Row, 1)
		row    = make(rowValues, columns)
		number int
	)
	r.done.Store(0)
	r.next = func() (_ Row, err error) {
		defer recoverDamaged(&err)
		if n, err := reader.ReadRows(rows); n == 0 {
			if int64(number) == total {
				return Row{}, io.EOF
			}
			return Row{}, fmt.Errorf("row %d of the Parquet file is damaged: %s", number+1, cmp.Or(err, io.ErrUnexpectedEOF).Error())
		}
		rows[0].Range(func(column int, values []parquet.Value) bool {
			row[column] = values
			return true
		})
		number++
		r.done.Store(int64(float64(r.size) * (float64(number) / float64(total))))
		return Row{Line: number, Message: row.appendElement(make([]byte, 0, 32*columns), root)}, nil
	}
	return nil
}
