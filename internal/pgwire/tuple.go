package pgwire

import (
	"io"
	"iter"

	"pgweir/internal/sql/value"
)

// Tuple is a row's fields, end to end, each with its length.
type Tuple []byte

// Fields yields each field's position and bytes, which are nil for NULL.
func (t Tuple) Fields() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for i := 0; len(t) > 0; i++ {
			field, rest := t.Cut(1)
			var body []byte
			if bigEndian.Uint32(field) != nullLength {
				body = field[4:]
			}
			t = rest
			if !yield(i, body) {
				return
			}
		}
	}
}

// Cut splits the tuple after n fields.
func (t Tuple) Cut(n int) (head, rest Tuple) {
	at := 0
	for range n {
		if length := bigEndian.Uint32(t[at:]); length != nullLength {
			at += int(length)
		}
		at += 4
	}
	return t[:at], t[at:]
}

// Pick appends the fields at the given positions to dst.
func (t Tuple) Pick(dst Tuple, positions []int) Tuple {
	for _, position := range positions {
		_, rest := t.Cut(position)
		field, _ := rest.Cut(1)
		dst = append(dst, field...)
	}
	return dst
}

// AppendField adds a field that is encoded already; nil is NULL.
func AppendField(dst Tuple, body []byte) Tuple {
	if body == nil {
		return bigEndian.AppendUint32(dst, nullLength)
	}
	return append(bigEndian.AppendUint32(dst, uint32(len(body))), body...)
}

// Encode appends a row's fields to dst.
func Encode(dst Tuple, types []Type, row []value.Value) (_ Tuple, err error) {
	for i := range types {
		dst, err = types[i].Append(dst, row[i])
		if err != nil {
			return dst, err
		}
	}
	return dst, nil
}

// Store holds many tuples in a few blocks that never move.
type Store struct {
	Bytes int // how much has been kept

	block       []byte
	used, spare [][]byte
}

const minBlock, maxBlock = 1 << 10, 64 << 10

// Keep returns a copy of the concatenated parts.
func (s *Store) Keep(parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if cap(s.block)-len(s.block) < size || s.block == nil {
		s.nextBlock(size)
	}
	start := len(s.block)
	for _, part := range parts {
		s.block = append(s.block, part...)
	}
	s.Bytes += size
	return s.block[start:len(s.block):len(s.block)]
}

func (s *Store) nextBlock(size int) {
	if last := len(s.spare) - 1; last >= 0 && size <= maxBlock {
		s.block = s.spare[last]
		s.spare = s.spare[:last]
	} else {
		s.block = make([]byte, 0, max(size, min(2*cap(s.block), maxBlock), minBlock))
	}
	if cap(s.block) == maxBlock {
		s.used = append(s.used, s.block)
	}
}

// Reset invalidates every tuple that was kept. The blocks that held them are used
// again, and spare blocks that weren't needed since the last Reset are let go.
func (s *Store) Reset() { *s = Store{spare: s.used} }

// Arrays regroups tuples into one binary array for each column.
func Arrays(types []Type, tuples []Tuple) [][]byte {
	sizes := make([]int, len(types))
	for _, tuple := range tuples {
		for i, body := range tuple.Fields() {
			sizes[i] += 4 + len(body)
		}
	}
	arrays := make([][]byte, len(types))
	for i, t := range types {
		arrays[i] = t.AppendArrayHeader(make([]byte, 0, arrayHeaderBytes+sizes[i]), len(tuples))
	}
	for _, tuple := range tuples {
		for i, body := range tuple.Fields() {
			arrays[i] = AppendField(arrays[i], body)
		}
	}
	return arrays
}

// CopyStream is the input of a binary COPY. It asks next for tuples only as they
// are sent, so encoding overlaps with the server's work. next returns nil at the
// end, and may reuse its tuple.
func CopyStream(columns int, next func() (Tuple, error)) io.Reader {
	const signature = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	return &copyStream{columns: uint16(columns), next: next, pending: []byte(signature)}
}

type copyStream struct {
	columns uint16
	next    func() (Tuple, error)
	pending []byte
	ended   bool
}

func (s *copyStream) Read(p []byte) (int, error) {
	for len(s.pending) < len(p) && !s.ended {
		tuple, err := s.next()
		if err != nil {
			return 0, err
		}
		s.ended = tuple == nil
		if !s.ended {
			s.pending = append(bigEndian.AppendUint16(s.pending, s.columns), tuple...)
		}
	}
	if len(s.pending) == 0 {
		return 0, io.EOF
	}
	n := copy(p, s.pending)
	if len(s.pending) > 2*len(p) {
		s.pending = s.pending[n:]
	} else {
		s.pending = append(s.pending[:0], s.pending[n:]...)
	}
	return n, nil
}
