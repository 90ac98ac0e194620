package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// Dialect says how CSV records are written. An empty Quote or Escape is switched off.
type Dialect struct {
	Delimiter, Quote, Escape string
	Comments                 bool   // a line that begins with # is no record
	Header                   string // a record to leave out, wherever it stands
}

// SplitRecords has a reader of Lines give CSV records as they are written instead: a line end
// within quotes doesn't end one. Call it before the first row.
func (r *Reader) SplitRecords(dialect Dialect) {
	lines := &lineReader{in: r.text}
	r.next = func() (Row, error) {
		for {
			row, err := dialect.readRecord(lines)
			if err != nil || len(bytes.TrimFunc(row.Message, isBlank)) > 0 && string(row.Message) != dialect.Header {
				return row, err
			}
		}
	}
}

// readRecord reads the lines of one record. A comment gives an empty one.
func (d Dialect) readRecord(lines *lineReader) (Row, error) {
	row := Row{Line: lines.number + 1}
	for quoted := false; ; {
		start := len(row.Message)
		var err error
		row.Message, err = lines.appendLine(row.Message)
		switch {
		case errors.Is(err, io.EOF) && quoted:
			return Row{}, fmt.Errorf("line %d: a quote is never closed", row.Line)
		case errors.Is(err, io.EOF):
			return Row{}, io.EOF
		case err != nil:
			return Row{}, fmt.Errorf("line %d: %w", row.Line, err)
		}
		if !quoted {
			// Files that have been joined keep their byte-order marks.
			row.Message = bytes.TrimPrefix(row.Message, []byte("\ufeff"))
		}
		if !quoted && d.Comments && bytes.HasPrefix(bytes.TrimSpace(row.Message), []byte("#")) {
			return Row{}, nil
		}
		quoted = d.endsInQuotes(row.Message[start:], quoted)
		if !quoted {
			row.Message = trimLineEnd(row.Message)
			return row, nil
		}
	}
}

// endsInQuotes reports whether a line leaves a quoted field open. A quote opens one only at a
// field's start, or straight after a closing quote, as the second of a doubled pair does.
func (d Dialect) endsInQuotes(line []byte, quoted bool) bool {
	if d.Quote == "" || !bytes.Contains(line, []byte(d.Quote)) {
		return quoted
	}
	mayOpen := !quoted
	for len(line) > 0 {
		step := 1
		switch {
		case d.Escape != "" && bytes.HasPrefix(line, []byte(d.Escape)):
			step = min(len(d.Escape)+1, len(line))
			mayOpen = false
		case (quoted || mayOpen) && bytes.HasPrefix(line, []byte(d.Quote)):
			step = len(d.Quote)
			mayOpen = quoted
			quoted = !quoted
		case !quoted && bytes.HasPrefix(line, []byte(d.Delimiter)):
			step = len(d.Delimiter)
			mayOpen = true
		default:
			mayOpen = false
		}
		line = line[step:]
	}
	return quoted
}
