package join

import (
	"github.com/cespare/xxhash/v2"

	"pgweir/internal/groups"
	"pgweir/internal/operator/ttl"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// side is one input of a join, with its state.
type side struct {
	Side
	number int // LeftSide or RightSide
	fields []value.Field
	codec  groups.Codec
	pages  *pages
	// lifetimes is nil if the side has no TTL.
	lifetimes *ttl.Keys

	// countsMatches is set if it matters whether a row has a match.
	countsMatches bool
	// waits is set if a row without a match appears when the watermark has passed its last partner's time.
	waits bool
	// isSet is set if all that matters of the side is which keys it has. It then stores a key
	// once, and the other side is read only when a key comes or goes.
	isSet bool
}

// row is a side's row: one that is stored, or a change.
type row struct {
	values  []value.Value
	weight  int64 // how many copies there are, or how many a change adds
	matches int64 // how many partners each copy has, if the side counts them

	address int64 // of its key
	time    int64 // in milliseconds, as its column counts them; 0 in a regular join
}

func (j *join) newSide(number int) *side {
	spec, kind := j.spec, j.spec.Join
	s := &side{Side: spec.Sides[number], number: number, fields: spec.fields(j.Shape, number)}
	s.codec = groups.NewExactCodec(s.fields)
	s.countsMatches = kind.CountsMatches(number)
	s.waits = spec.Bounds != nil && kind.KeepsUnmatched(number)
	matchesByKey := spec.Condition == nil && (spec.Bounds == nil || spec.Bounds.Window)
	s.isSet = number == RightSide && !kind.GivesPairs() && matchesByKey
	if s.TTL > 0 {
		s.lifetimes = ttl.New(j.Env, SideNames[number]+"keys", s.TTL)
	}
	s.pages = j.newPages(s)
	return s
}

// other returns the side that a side is joined to.
func (j *join) other(s *side) *side { return j.sides[1-s.number] }

// findsRows reports whether a change may have to find the stored row that equals it.
func (s *side) findsRows() bool { return s.Retracts || s.isSet }

// copiesSeen returns how many copies of one of the side's stored rows the other side is joined to.
func (s *side) copiesSeen(stored *row) int64 {
	if s.isSet {
		return 1
	}
	return stored.weight
}

// rowHash returns the hash of an encoded row, which is never packedRows.
func rowHash(encoded []byte) int64 { return int64(xxhash.Sum64(encoded) | 1) }

// timeOf returns the time of one of a side's rows.
func (j *join) timeOf(s *side, values []value.Value) int64 {
	if j.times == nil {
		return 0
	}
	return j.times.ofColumn(values[s.TimeAt])
}

// sliceOf returns the slice that a row with a time is filed under.
func (j *join) sliceOf(time int64) int64 {
	if j.times == nil {
		return windows.MinTime
	}
	return j.times.sliceOf(time)
}
