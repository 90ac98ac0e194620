package groupstore

import (
	"math"

	"pgweir/internal/groups"
)

// Delta is the change to one scope of a Table, folded by key.
type Delta struct {
	*groups.Table
	Scope Scope

	// Stored is about how many rows the scope has in the table. Set it before a merge: with
	// none nothing is read, and with few the scope is read through instead of probed.
	Stored int64

	// The rest is set by the merge.

	Added int64 // how many more rows the scope has
	// Merged is set if the touched entries now hold their whole partials, not the change.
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
	return d.order
}

// ByKey returns a delta's entries in about the order of their first key column, which is
// the fastest order to add them to a result table in.
func (t *Table) ByKey(d *Delta) []groups.Ranked {
	order := d.Sort(d.order, t.groupCodec.Natural(d.Table))
	d.order = nil
	return order
}
