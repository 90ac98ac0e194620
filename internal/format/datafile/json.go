package datafile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// jsonRows reads an array or indented objects as documents, and anything else as lines.
func jsonRows(in *bufio.Reader, array bool) func() (Row, error) {
	head, _ := in.Peek(in.Buffered())
	firstLine := bytes.TrimSpace(head)
	if end := bytes.IndexAny(firstLine, "\r\n"); end >= 0 {
		firstLine = firstLine[:end]
	}
	if opener := string(bytes.TrimSpace(firstLine)); !array && opener != "[" && opener != "{" {
		return lineRows(in)
	}
	d := &jsonDocuments{line: 1}
	d.decoder = json.NewDecoder(limitReadAhead(io.TeeReader(in, &d.unread), func() int64 { return d.offset }))
	return d.next
}

// jsonDocuments reads a stream of JSON values. An array gives a row for each element.
type jsonDocuments struct {
	decoder *json.Decoder
	inArray bool
	unread  bytes.Buffer // from offset on, to count lines in
	offset  int64
	line    int
}

func (d *jsonDocuments) next() (Row, error) {
	row, err := d.read()
	if err == nil || errors.Is(err, io.EOF) && !d.inArray {
		return row, err
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return Row{}, fmt.Errorf("the JSON that follows line %d is broken: %w", d.line, err)
}

func (d *jsonDocuments) read() (Row, error) {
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
	return Row{Line: d.line, Message: compact.Bytes()}, err
}

func (d *jsonDocuments) advance(offset int64) {
	d.line += countLineEnds(d.unread.Next(int(offset - d.offset)))
	d.offset = offset
}
