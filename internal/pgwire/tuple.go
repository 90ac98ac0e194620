package pgwire

import (
	"io"
	"iter"

	"pgweir/internal/blocks"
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

const minBlock, maxBlock = 1 << 10, blocks.Size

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
		s.block = blocks.New(max(size, min(2*cap(s.block), maxBlock), minBlock))
	}
	if cap(s.block) == maxBlock {
		s.used = append(s.used, s.block)
	}
}

// Reset invalidates every tuple that was kept. The blocks that held them are used
// again, and spare blocks that weren't needed since the last Reset are let go.
func (s *Store) Reset() {
	blocks.Free(s.spare)
	*s = Store{spare: s.used}
}

// Release is Reset for a store that may not be used for a while. It leaves all its blocks to others.
func (s *Store) Release() {
	blocks.Free(s.spare)
	blocks.Free(s.used)
	*s = Store{}
}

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
	row     []byte // the last tuple, as COPY has it
	pending []byte // what is still to be read of it, or of the signature
	ended   bool
}

func (s *copyStream) Read(p []byte) (n int, _ error) {
	for {
		copied := copy(p[n:], s.pending)
		s.pending = s.pending[copied:]
		n += copied
		switch {
		case n == len(p), s.ended && n > 0:
			return n, nil
		case s.ended:
			return 0, io.EOF
		}
		tuple, err := s.next()
		if err != nil {
			return 0, err
		}
		s.ended = tuple == nil
		if !s.ended {
			s.row = append(bigEndian.AppendUint16(s.row[:0], s.columns), tuple...)
			s.pending = s.row
		}
	}
}
