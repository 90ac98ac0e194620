package groupstore

import (
	"container/heap"
	"encoding/binary"
	"iter"
	"math"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// Delta is the change to one scope of a Table, folded by key.
type Delta struct {
	*groups.Table
	Scope Scope

	// Stored is about how many rows the scope has in the table. Set it before a merge: with
	// none nothing is read, and with few the scope is read through instead of probed.
	Stored int64
	// Closing is set, before a merge, if all of the scope's rows are about to be published. Only then
	// are the untouched ones worth more memory than a chunk's, since they spare a second reading.
	Closing bool

	// The rest is set by the merge.

	Added int64 // how many more rows the scope has
	// Merged is set if the touched entries now hold their whole partials, not the change. It
	// never is in a table of sets.
	Merged bool
	// Complete is set if, besides, every row of the scope is an entry.
	Complete bool

	touched int    // entries from here on were only read
	found   []bool // for each entry, whether it was stored
	order   []groups.Ranked
}

// Unknown is the Stored of a scope whose rows aren't counted.
const Unknown = math.MaxInt32

// NewDelta returns an empty delta that adds the memory it takes to *size.
func (t *Table) NewDelta(scope Scope, size *int) *Delta {
	// A job with tiny windows has thousands of deltas, each with its entry in the index of slices.
	const ownBytes = 600
	*size += ownBytes
	return &Delta{Table: groups.NewTable(t.Layout, false, size), Scope: scope}
}

// Touched reports whether an entry was changed, and not only read by the merge.
func (d *Delta) Touched(entry int) bool { return entry < d.touched }

// WasStored reports whether an entry had a row before the merge.
func (d *Delta) WasStored(entry int) bool { return entry < len(d.found) && d.found[entry] }

// spareBits is how many bits of a rank are left beside a group's hash.
const spareBits = groups.RankBits - hashBits

// GroupHash returns the hash of the group of an entry that ByHash has ranked.
func GroupHash(entry groups.Ranked) int64 { return entry.Rank() >> spareBits }

// ByHash returns a delta's entries in the order of the table's index.
func (t *Table) ByHash(d *Delta) []groups.Ranked {
	if len(d.order) == d.Len() {
		return d.order
	}
	twoHashes := t.isSets() && t.order == nil
	d.order = d.Sort(d.order, func(key []byte) int64 {
		if twoHashes {
			return t.Hash(key) >> (hashBits - spareBits)
		}
		return t.Hash(key) << spareBits
	})
	if t.order != nil {
		for run := range operator.Runs(d.order, func(a, b groups.Ranked) bool { return a.Rank() == b.Rank() }) {
			t.sortMembers(d, run)
		}
	}
	return d.order
}

// sortMembers puts the entries of a large group in about the order of their sort keys. Postgres
// finds and adds them much faster in the order of its index than at random.
func (t *Table) sortMembers(d *Delta, entries []groups.Ranked) {
	const few = 64
	if len(entries) <= few {
		return
	}
	var key []byte
	row := make([]value.Value, len(t.entryCodec))
	rank := entries[0].Rank()
	groups.SortByLead(entries, func(entry int) uint64 {
		key = d.Key(key[:0], entry)
		t.entryCodec.Decode(key, row)
		var start [9]byte
		copy(start[:], t.order.sortKey(nil, row[len(t.groupCodec):]))
		return binary.BigEndian.Uint64(start[1:]) // the first byte only tells NULL
	})
	for i, entry := range entries {
		entries[i] = groups.NewRanked(rank, entry.Entry())
	}
}

// ByKey returns a delta's entries in about the order of their first key column, which is
// the fastest order to add them to a result table in.
func (t *Table) ByKey(d *Delta) []groups.Ranked {
	order := d.Sort(d.order, t.groupCodec.Natural(d.Table))
	d.order = nil
	return order
}

// AllByHash yields the entries of several deltas together, in the order of their hashes.
func (t *Table) AllByHash(deltas []*Delta) iter.Seq2[*Delta, groups.Ranked] {
	return func(yield func(*Delta, groups.Ranked) bool) {
		var queue deltaQueue
		for _, delta := range deltas {
			if delta.Len() > 0 {
				queue = append(queue, &queuedDelta{delta, t.ByHash(delta)})
			}
		}
		heap.Init(&queue)
		for len(queue) > 0 && yield(queue[0].Delta, queue[0].rest[0]) {
			queue[0].rest = queue[0].rest[1:]
			if len(queue[0].rest) == 0 {
				heap.Pop(&queue)
			} else {
				heap.Fix(&queue, 0)
			}
		}
	}
}

type queuedDelta struct {
	*Delta
	rest []groups.Ranked
}

// deltaQueue is a heap of deltas, by the hash of their next entry.
type deltaQueue []*queuedDelta

func (q deltaQueue) Len() int           { return len(q) }
func (q deltaQueue) Less(i, j int) bool { return q[i].rest[0].Rank() < q[j].rest[0].Rank() }
func (q deltaQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *deltaQueue) Push(delta any)    { *q = append(*q, delta.(*queuedDelta)) }

func (q *deltaQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
