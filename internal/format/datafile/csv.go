package datafile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

var errQuote = errors.New(`a quote is missing or stray; put a field that holds quotes in quotes, and double those inside it ("5"" disk")`)

// csvReader splits CSV into rows of cells. encoding/csv won't do: it turns a quoted CRLF
// into LF, and the mode in which it takes a bare quote lets an unclosed one swallow rows.
type csvReader struct {
	lines        lineReader
	separator    []byte
	text         []byte // the lines of the current row
	at           int    // how much of text has been split
	hasBareQuote bool   // the current row has a quote that was taken as text
}

func newCSV(in io.Reader, separator rune) *csvReader {
	return &csvReader{lines: lineReader{in: bufio.NewReader(in)}, separator: []byte(string(separator))}
}

// read returns the next row, or io.EOF. Its other errors name the line.
func (r *csvReader) read() (csvRow, error) {
	row := csvRow{line: r.lines.number + 1}
	var err error
	r.text, err = r.lines.appendLine(r.text[:0])
	if errors.Is(err, io.EOF) {
		return row, io.EOF
	}
	r.at = 0
	r.hasBareQuote = false
	for err == nil {
		var cell string
		cell, err = r.cell()
		row.cells = append(row.cells, cell)
		if err == nil && !bytes.HasPrefix(r.text[r.at:], r.separator) {
			return row, nil
		}
		r.at += len(r.separator)
	}
	return row, fmt.Errorf("line %d: %w", row.line, err)
}

// cell reads up to the next separator, or to the end of the row.
func (r *csvReader) cell() (string, error) {
	r.at += r.padding(r.text[r.at:])
	if bytes.HasPrefix(r.text[r.at:], []byte(`"`)) {
		return r.quotedCell()
	}
	return r.plainCell(), nil
}

// padding returns the length of the white space that text begins with, short of a separator.
func (r *csvReader) padding(text []byte) int {
	rest := bytes.TrimLeftFunc(text, func(c rune) bool {
		return isBlank(c) && !bytes.ContainsRune(r.separator, c)
	})
	return len(text) - len(rest)
}

// plainCell reads a cell in which a quote is a character like any other.
func (r *csvReader) plainCell() string {
	cell, _, _ := bytes.Cut(trimLineEnd(r.text[r.at:]), r.separator)
	r.at += len(cell)
	r.hasBareQuote = r.hasBareQuote || bytes.ContainsRune(cell, '"')
	return string(cell)
}

// quotedCell reads a cell that begins with a quote. A bare quote, which is neither
// doubled nor at the cell's end, is text. But in a cell of several lines it more
// likely shows that a closing quote is missing, and after a backslash another dialect.
func (r *csvReader) quotedCell() (string, error) {
	var (
		cell                     []byte
		hasBareQuote, hasLineEnd bool
	)
	for at := r.at + 1; ; {
		beforeQuote, rest, found := bytes.Cut(r.text[at:], []byte(`"`))
		cell = append(cell, beforeQuote...)
		at = len(r.text) - len(rest)
		if !found && hasBareQuote {
			return r.plainCell(), nil // such as: "Big" Joe
		}
		if !found {
			if err := r.continueRow(); err != nil {
				return "", err
			}
			hasLineEnd = true
			continue
		}
		padding := r.padding(rest)
		switch {
		case bytes.HasPrefix(rest, []byte(`"`)):
			at++
		case padding == len(rest) || bytes.HasPrefix(rest[padding:], r.separator):
			r.at = at + padding
			return string(cell), nil
		case hasLineEnd || bytes.HasSuffix(beforeQuote, []byte(`\`)):
			return "", errQuote
		default:
			hasBareQuote = true
			r.hasBareQuote = true
		}
		cell = append(cell, '"')
	}
}

// continueRow adds a line to a row whose quote is still open.
func (r *csvReader) continueRow() (err error) {
	r.text, err = r.lines.appendLine(r.text)
	switch {
	case errors.Is(err, io.EOF):
		return errQuote
	case errors.Is(err, errLongRow):
		return fmt.Errorf("%w; is a closing quote missing?", err)
	}
	return err
}
