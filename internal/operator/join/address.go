package join

import (
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/groups"
	"pgweir/internal/sql/value"
)

// An address is the number that a key's rows are filed under, in the column key_hash. It is part
// of the stored format. Different keys may share one, which costs only time.
//
// Ids tend to count up. So if a key has an integer column, its address keeps that column's order,
// and the keys that differ only in its last six bits are neighbours: they form a bucket. Rows then
// go to the end of the index, one range reads many keys, and neighbours can share a page.
const (
	neighbourBits = 6
	bucketBits    = neighbourBits + 1 // a bucket has an address for each key, and one for shared pages
)

// addresses computes the addresses of a join's keys. It belongs to one goroutine.
type addresses struct {
	keys      []value.Field
	integerAt int // the first integer key, or -1
	codec     groups.Codec
	encoded   []byte
}

func newAddresses(keys []value.Field) *addresses {
	isInteger := func(key value.Field) bool { return key.Type.IsInteger() }
	return &addresses{keys: keys, integerAt: slices.IndexFunc(keys, isInteger), codec: groups.NewCodec(keys)}
}

// haveNeighbours reports whether the addresses form buckets.
func (a *addresses) haveNeighbours() bool { return a.integerAt >= 0 }

// of returns the address of the key that a row begins with.
func (a *addresses) of(row []value.Value) int64 {
	at := a.integerAt
	if at < 0 || row[at].IsNull() {
		a.encoded = a.codec.Append(a.encoded[:0], row)
		return int64(xxhash.Sum64(a.encoded) | 1)
	}
	integer := row[at].Int()
	bucket := integer >> neighbourBits
	if len(a.keys) > 1 {
		a.encoded = a.codec[:at].Append(a.encoded[:0], row)
		a.encoded = a.codec[at+1:].Append(a.encoded, row[at+1:])
		bucket += int64(xxhash.Sum64(a.encoded))
	}
	return bucket<<bucketBits + 1 + integer&(1<<neighbourBits-1)
}

// sharedAddress returns the address of the pages that a key shares with its neighbours. No key has it.
func sharedAddress(address int64) int64 { return address &^ (1<<bucketBits - 1) }

// sameKey reports whether two rows begin with the same key.
func (a *addresses) sameKey(x, y []value.Value) bool {
	for i := range a.keys {
		if value.Compare(a.keys[i].Type, x[i], y[i]) != 0 {
			return false
		}
	}
	return true
}

// canMatch reports whether a row's key equals itself. One with a NaN doesn't, nor as a rule one with a NULL.
func (j *join) canMatch(row []value.Value) bool {
	for i, nullsMatch := range j.spec.NullsMatch {
		if row[i].IsNull() && !nullsMatch || j.Keys[i].Type.IsFloat() && math.IsNaN(row[i].Float()) {
			return false
		}
	}
	return true
}
