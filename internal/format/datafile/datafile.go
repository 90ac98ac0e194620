// Package datafile reads a file as messages, in file order: the rows of a JSON Lines,
// CSV or Parquet file as JSON, and the lines of a log as they are. A table as a
// spreadsheet saves it gives the same messages as the clean file, or an error that
// says what is ambiguous.
package datafile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxRow   = 16 << 20
	headSize = 64 << 10 // how much of a text file shows its layout
)

var errLongRow = fmt.Errorf("a row is longer than %d MB", maxRow>>20)

// ErrEmpty means that a file holds nothing but white space.
var ErrEmpty = errors.New("the file is empty")

// Row is one message. The caller may keep it.
type Row struct {
	Line    int // where it begins, from 1; in a Parquet file, the row's number
	Message []byte
}

// Layout says whether a text file is taken line by line.
type Layout int

const (
	// ByName is Lines for a .log or .txt file, and ByContent for any other.
	ByName Layout = iota
	// Lines makes each line a message as it is.
	Lines
	// ByContent tells JSON from CSV, and makes each row a JSON message.
	ByContent
	// JSON takes any text as JSON, whatever its name and its first line.
	JSON
	// Table takes any text as CSV with a header.
	Table
)

// linesName also matches a rotated log, such as app.log.1 or app.log-20250131.
var linesName = regexp.MustCompile(`\.(txt|log([.-]\d[\d_-]*)?)$`)

// Reader reads one file.
type Reader struct {
	name    string
	file    *os.File
	in      io.Reader // the file, or for a stream a copy that can be interrupted
	size    int64
	done    atomic.Int64
	next    func() (Row, error)
	table   *table // if the file is one
	lines   bool
	text    *bufio.Reader // if the file is text
	cleanUp []func() error
}

// Open opens a file, or standard input for "-". Its content tells its format,
// and its name where the content leaves that open. A wait for a pipe or a
// terminal ends with ctx.
func Open(ctx context.Context, path string, layout Layout) (*Reader, error) {
	r := &Reader{name: "standard input", file: os.Stdin}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		r.name = path
		r.file = file
		r.cleanUp = []func() error{file.Close}
	}
	if info, err := r.file.Stat(); err == nil && info.Mode().IsRegular() {
		r.in = r.file
		r.size = info.Size()
	} else {
		r.stream(ctx)
	}
	if err := r.start(strings.TrimSuffix(strings.ToLower(path), ".gz"), layout); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", r.name, err), r.Close())
	}
	return r, nil
}

// stream reads the file on a goroutine of its own, since nothing can cut short a
// read of standard input.
func (r *Reader) stream(ctx context.Context) {
	in, out := io.Pipe()
	go func() {
		_, err := io.Copy(out, r.file)
		out.CloseWithError(err)
	}()
	stop := context.AfterFunc(ctx, func() { out.CloseWithError(ctx.Err()) })
	r.in = in
	r.cleanUp = append(r.cleanUp, func() error {
		stop()
		return in.Close()
	})
}

// readerFunc is an io.Reader made of a function.
type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (r *Reader) start(name string, layout Layout) error {
	in := bufio.NewReader(readerFunc(func(p []byte) (int, error) {
		n, err := r.in.Read(p)
		r.done.Add(int64(n))
		return n, err
	}))
	compressed := beginsWith(in, "\x1f\x8b")
	if compressed {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return fmt.Errorf("unpack gzip: %w", err)
		}
		in = bufio.NewReader(unzipped)
	}
	switch {
	case beginsWith(in, "PAR1") && layout == Lines:
		return errors.New("this is a Parquet file, which has no lines; leave out --lines")
	case beginsWith(in, "PAR1") && r.size > 0 && !compressed:
		return r.startParquet(r.file, r.size)
	case beginsWith(in, "PAR1"):
		return r.spoolParquet(in)
	case beginsWith(in, "PK\x03\x04"), beginsWith(in, "\xd0\xcf\x11\xe0"):
		return errors.New("this is a workbook or a zip archive; unpack it, or save the sheet as CSV UTF-8")
	}
	r.lines = layout == Lines || layout == ByName && linesName.MatchString(name)
	extension := filepath.Ext(name)
	switch layout {
	case JSON:
		extension = ".json"
	case Table:
		extension = ".csv"
	}
	return r.startText(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), extension)
}

func (r *Reader) startText(in io.Reader, extension string) error {
	text := bufio.NewReaderSize(in, headSize)
	r.text = text
	namedTable := extension == ".csv" || extension == ".tsv"
	first, err := firstByte(text)
	switch {
	case errors.Is(err, io.EOF):
		return ErrEmpty
	case err != nil:
		return err
	case r.lines:
		r.next = lineRows(text)
	case extension == ".jsonl" || extension == ".ndjson":
		r.next = jsonRows(text, false)
	case extension == ".json" || first == '{' && beginsWith(text, `{"`) || (first == '{' || first == '[') && !namedTable:
		r.next = jsonRows(text, first == '[')
	case extension == ".parquet":
		return errors.New("this is not a Parquet file, which begins with PAR1; was the download complete?")
	default:
		r.table, err = newTable(text)
		r.next = r.table.next
	}
	if err != nil && !namedTable {
		return fmt.Errorf("%w (it was read as CSV; --lines takes each line as it is)", err)
	}
	return err
}

// IsLines reports whether each message is a line of the file, whatever that holds.
func (r *Reader) IsLines() bool { return r.lines }

// IsParquet reports whether the file is Parquet, and so no text.
func (r *Reader) IsParquet() bool { return r.text == nil }

func beginsWith(in *bufio.Reader, magic string) bool {
	head, _ := in.Peek(len(magic)) // a failure shows again at the next read
	return string(head) == magic
}

// firstByte peeks at the first byte that isn't white space.
func firstByte(in *bufio.Reader) (byte, error) {
	for n := 1; ; n++ {
		head, err := in.Peek(n)
		if errors.Is(err, bufio.ErrBufferFull) {
			return ' ', nil
		} else if err != nil {
			return 0, err
		}
		if last := bytes.TrimSpace(head[n-1:]); len(last) > 0 {
			return last[0], nil
		}
	}
}

// Expect tells the reader, before the first row, which fields the job has. A
// table's column whose heading spells one as words, such as "Trip distance"
// for trip_distance, then takes the field's name.
func (r *Reader) Expect(fields []string) {
	if r.table != nil {
		r.table.rename(fields)
	}
}

// RespellOnly tells the reader, before the first row, which of a table's columns hold numbers or
// dates. The cells of all others are given as they are spelt.
func (r *Reader) RespellOnly(fields []string) {
	if r.table != nil {
		for _, c := range r.table.columns {
			c.keepsSpelling = !slices.ContainsFunc(fields, func(field string) bool { return strings.EqualFold(field, c.name) })
		}
	}
}

// Headings returns the names of a table's columns, or nil if the file is no table.
func (r *Reader) Headings() (names []string) {
	if r.table != nil {
		for _, c := range r.table.columns {
			names = append(names, c.name)
		}
	}
	return names
}

// Next returns the next row, or io.EOF. Other errors name the file and the line.
func (r *Reader) Next() (Row, error) {
	row, err := r.next()
	if err != nil && !errors.Is(err, io.EOF) {
		return Row{}, fmt.Errorf("%s: %w", r.name, err)
	}
	return row, err
}

// Respelling says that a column has had numbers or dates spelt anew.
type Respelling struct {
	Column  string
	Example string // such as "1,5" as "1.5"
}

// KeepSpelling is the advice that goes with a Respelling.
const KeepSpelling = "to keep text as it is spelt, use JSON Lines"

// Respelt lists the columns of a table that have been spelt anew so far.
func (r *Reader) Respelt() (list []Respelling) {
	if r.table != nil {
		for _, c := range r.table.columns {
			if c.respelt != "" {
				list = append(list, Respelling{c.name, c.respelt})
			}
		}
	}
	return list
}

// Progress returns how many of the file's bytes are read. The total is 0 for a
// pipe. Any goroutine may call it.
func (r *Reader) Progress() (done, total int64) { return r.done.Load(), r.size }

// Close releases the file.
func (r *Reader) Close() (err error) {
	for _, step := range r.cleanUp {
		err = errors.Join(err, step())
	}
	r.cleanUp = nil
	return err
}

// limitReadAhead returns a reader that fails once it is maxRow bytes ahead of what its parser has
// finished with, so that a missing quote doesn't pull the whole file into memory.
func limitReadAhead(in io.Reader, parsed func() int64) io.Reader {
	var given int64
	return readerFunc(func(p []byte) (int, error) {
		if given-parsed() > maxRow {
			return 0, errLongRow
		}
		n, err := in.Read(p)
		given += int64(n)
		return n, err
	})
}
