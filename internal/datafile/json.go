package datafile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// jsonLines passes each line on unchecked, so that the job reports a bad one as it would from a topic.
func jsonLines(in *bufio.Reader) func() (Row, error) {
	line := 0
	return func() (Row, error) {
		for {
			var text []byte
			line++
			err := bufio.ErrBufferFull
			for errors.Is(err, bufio.ErrBufferFull) {
				var piece []byte
				piece, err = in.ReadSlice('\n')
				if text = append(text, piece...); len(text) > maxRow {
					err = errLongRow
				}
			}
			switch {
			case err != nil && !errors.Is(err, io.EOF):
				return Row{}, fmt.Errorf("line %d: %w", line, err)
			case len(bytes.TrimSpace(text)) > 0:
				return Row{Line: line, JSON: bytes.TrimSuffix(text, []byte("\n"))}, nil
			case err != nil:
				return Row{}, io.EOF
			}
		}
	}
}

// jsonRows reads an array or indented objects as documents, and anything else as lines.
func jsonRows(in *bufio.Reader, array bool) func() (Row, error) {
	head, _ := in.Peek(in.Buffered())
	firstLine, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	if opener := string(bytes.TrimSpace(firstLine)); !array && opener != "[" && opener != "{" {
		return jsonLines(in)
	}
	d := &documents{line: 1}
	d.decoder = json.NewDecoder(bounded(io.TeeReader(in, &d.unread), func() int64 { return d.offset }))
	return d.next
}

// documents reads a stream of JSON values. An array gives a row for each element.
type documents struct {
	decoder *json.Decoder
	inArray bool
	unread  bytes.Buffer // from offset on, to count lines in
	offset  int64
	line    int
}

func (d *documents) next() (Row, error) {
	row, err := d.read()
	if err == nil || errors.Is(err, io.EOF) && !d.inArray {
		return row, err
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return Row{}, fmt.Errorf("the JSON that follows line %d is broken: %w", d.line, err)
}

func (d *documents) read() (Row, error) {
	for {
		more := d.decoder.More()
		d.advance(d.decoder.InputOffset())
		if more && (d.inArray || !bytes.HasPrefix(bytes.TrimSpace(d.unread.Bytes()), []byte("["))) {
			break
		}
		if _, err := d.decoder.Token(); err != nil {
			return Row{}, err
		}
		d.inArray = more
	}
	var raw json.RawMessage
	if err := d.decoder.Decode(&raw); err != nil {
		return Row{}, err
	}
	d.advance(d.decoder.InputOffset() - int64(len(raw)))
	var compact bytes.Buffer
	err := json.Compact(&compact, raw)
	return Row{Line: d.line, JSON: compact.Bytes()}, err
}

func (d *documents) advance(offset int64) {
	d.line += bytes.Count(d.unread.Next(int(offset-d.offset)), []byte("\n"))
	d.offset = offset
}
