package groups

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"pgweir/internal/sql/value"
)

// Ranked is an entry's number under its rank, so that sorting numbers sorts entries.
type Ranked uint64

// RankBits is the size of a rank.
const RankBits = 64 - entryBits

// NewRanked puts an entry's number under its rank.
func NewRanked(rank int64, entry int) Ranked { return Ranked(rank)<<entryBits | Ranked(entry) }

// Entry returns the entry's number.
func (r Ranked) Entry() int { return int(r & entryMask) }

// Rank returns the rank.
func (r Ranked) Rank() int64 { return int64(r >> entryBits) }

// Sort returns the table's entries in order of their keys' ranks, reusing order.
func (t *Table) Sort(order []Ranked, rank func(key []byte) int64) []Ranked {
	var key []byte
	order = slices.Grow(order[:0], t.count)
	for i := range t.count {
		key = t.Key(key[:0], i)
		order = append(order, NewRanked(rank(key), i))
	}
	RadixSort(order)
	return order
}

// SortByLead ranks some entries by the highest bits that differ in a number of each, and sorts them.
func SortByLead(entries []Ranked, lead func(entry int) uint64) {
	leads := newLeadRange()
	for _, entry := range entries {
		leads.add(lead(entry.Entry()))
	}
	for i, entry := range entries {
		entries[i] = NewRanked(leads.rank(lead(entry.Entry())), entry.Entry())
	}
	RadixSort(entries)
}

// leadRange makes ranks of numbers, once it has seen them all.
type leadRange struct{ lowest, highest uint64 }

func newLeadRange() leadRange { return leadRange{lowest: math.MaxUint64} }

func (r *leadRange) add(lead uint64) {
	r.lowest = min(r.lowest, lead)
	r.highest = max(r.highest, lead)
}

func (r *leadRange) rank(lead uint64) int64 {
	shift := max(bits.Len64(r.highest-r.lowest)-RankBits, 0)
	return int64((lead - r.lowest) >> shift)
}

// RadixSort sorts entries in place. It deals many out by their highest bits that differ, which
// takes a third of the time that comparing them does.
func RadixSort[T ~uint64](entries []T) {
	const few, digitBits = 256, 8
	if len(entries) <= few {
		slices.Sort(entries)
		return
	}
	var differing T
	for _, entry := range entries {
		differing |= entry ^ entries[0]
	}
	if differing == 0 {
		return
	}
	// The piles of the last round should have a handful of entries each.
	width := min(digitBits, bits.Len(uint(len(entries)))-3)
	shift := max(bits.Len64(uint64(differing))-width, 0)
	digit := func(entry T) uint8 { return uint8(entry>>(shift&63)) & uint8(1<<width-1) }
	var next, ends [1 << digitBits]int // of each pile
	for _, entry := range entries {
		ends[digit(entry)]++
	}
	for pile := 1; pile < len(ends); pile++ {
		next[pile] = ends[pile-1]
		ends[pile] += ends[pile-1]
	}
	// Each swap puts an entry in its pile. They don't wait for each other, so a pile takes several passes.
	for unplaced := len(entries); unplaced > 0; {
		for pile, end := range &ends {
			unplaced -= end - next[pile]
			for at := next[pile]; at < end; at++ {
				place := &next[digit(entries[at])]
				entries[at], entries[*place] = entries[*place], entries[at]
				*place++
			}
		}
	}
	start := 0
	for _, end := range &ends {
		RadixSort(entries[start:end])
		start = end
	}
}

// WarmAhead is Warm for a walk through sorted entries, to call at each place.
func (t *Table) WarmAhead(order []Ranked, place int) {
	const ahead = 64
	if place%ahead == 0 {
		for _, r := range order[place:min(place+ahead, len(order))] {
			t.warm(r.Entry())
		}
	}
}

// Natural returns ranks that put a table's keys about in the order of their first
// column. Postgres adds rows to an index much faster in that order than at random.
func (c Codec) Natural(t *Table) func(key []byte) int64 {
	if len(c) == 0 || t.count == 0 {
		return func([]byte) int64 { return 0 }
	}
	var key []byte
	var first [1]value.Value
	each := func(visit func(key []byte)) {
		for i := range t.count {
			key = t.Key(key[:0], i)
			visit(key)
		}
	}
	lead := func(key []byte) uint64 {
		c[:1].Decode(key, first[:])
		return uint64(first[0].Int()) ^ 1<<63
	}
	if c[0].kind == value.KindString || c[0].kind == value.KindBytes {
		text := func(key []byte) string {
			c[:1].Decode(key, first[:])
			return first[0].Text()
		}
		shared := text(t.Key(nil, 0))
		each(func(key []byte) {
			s, n := text(key), 0
			for n < min(len(s), len(shared)) && s[n] == shared[n] {
				n++
			}
			shared = shared[:n]
		})
		lead = func(key []byte) uint64 {
			var start [8]byte
			copy(start[:], text(key)[len(shared):])
			return binary.BigEndian.Uint64(start[:])
		}
	}
	leads := newLeadRange()
	each(func(key []byte) { leads.add(lead(key)) })
	return func(key []byte) int64 { return leads.rank(lead(key)) }
}
