package datafile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// lineReader reads lines that end in LF, CR or both.
type lineReader struct {
	in     *bufio.Reader
	number int   // of the line last asked for, from 1
	offset int64 // bytes read
}

// appendLine appends the next line with its line end, which the last line may lack.
// After the last line it returns io.EOF.
func (l *lineReader) appendLine(dst []byte) ([]byte, error) {
	l.number++
	start := len(dst)
	for {
		_, err := l.in.Peek(1)
		if errors.Is(err, io.EOF) && len(dst) > start {
			return dst, nil
		} else if err != nil {
			return dst, err
		}
		buffered, _ := l.in.Peek(l.in.Buffered()) // which can't fail
		end := bytes.IndexAny(buffered, "\r\n")
		if end >= 0 {
			buffered = buffered[:end+1]
		}
		dst = l.take(dst, buffered)
		if len(dst) > maxRow {
			return dst, errLongRow
		}
		if end < 0 {
			continue
		}
		if dst[len(dst)-1] == '\r' && beginsWith(l.in, "\n") {
			dst = l.take(dst, []byte("\n"))
		}
		return dst, nil
	}
}

// take appends bytes that have been peeked at, and steps over them.
func (l *lineReader) take(dst, peeked []byte) []byte {
	dst = append(dst, peeked...)
	_, _ = l.in.Discard(len(peeked)) // they are buffered
	l.offset += int64(len(peeked))
	return dst
}

func trimLineEnd(line []byte) []byte { return bytes.TrimRight(line, "\r\n") }

func countLineEnds(text []byte) int {
	return bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
}

// lineRows gives a row for each line that isn't blank. It checks nothing, so that
// the job reports a bad line as it would from a topic.
func lineRows(in *bufio.Reader) func() (Row, error) {
	lines := &lineReader{in: in}
	return func() (Row, error) {
		for {
			line, err := lines.appendLine(nil)
			if errors.Is(err, io.EOF) {
				return Row{}, io.EOF
			} else if err != nil {
				return Row{}, fmt.Errorf("line %d: %w", lines.number, err)
			}
			// Files that have been joined keep their byte-order marks.
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
			if len(bytes.TrimFunc(line, isBlank)) > 0 {
				return Row{Line: lines.number, Message: trimLineEnd(line)}, nil
			}
		}
	}
}
