package table

import (
	"bytes"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/format/decode"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// claims decides which row a sink's key has. Several source rows may claim one key, for good
// or for the moment of a swap. The one that changed last has it, and when that one lets go,
// the one before has it again.
//
// An entry's versions are the claims to its key, and their fingerprints name the source rows.
type claims struct {
	env     *operator.Env
	codec   *rowCodec
	sinkKey []int
	pages   *pages
	queue   queue
	output  output

	arena value.Arena
	row   []value.Value
	key   []byte
}

func newClaims(env *operator.Env, codec *rowCodec, sinkKey []int) *claims {
	// An edit to the job may reorder the key's columns.
	sinkKey = slices.SortedFunc(slices.Values(sinkKey), func(a, b int) int { return strings.Compare(env.Values[a].Name, env.Values[b].Name) })
	return &claims{
		env: env, codec: codec, sinkKey: sinkKey,
		pages: newPages(env, codec, "claims", "The rows that claim each key of the result. The last of a key is in the result."),
	}
}

// add queues a claim for each row that is given, and withdraws that of each that is taken back.
func (c *claims) add(rows *outgoing) {
	op := decode.Insert
	switch {
	case rows.again:
		op = decode.Update
	case rows.weight < 0:
		op = decode.Delete
	}
	for rest := rows.rows; len(rest) > 0; {
		start := rest
		c.arena.Reset()
		c.row, rest = c.codec.decode(c.row[:0], rest, &c.arena)
		c.spellKey()
		row := c.queue.text.Keep(start[:len(start)-len(rest)])
		claim := c.queue.add(c.key)
		claim.op = op
		claim.cause = rows.cause
		claim.after = xxhash.Sum64(rows.key)
		claim.rows = row
		claim.rank = rows.rank
		claim.copies = max(rows.weight, -rows.weight)
	}
}

// spellKey makes c.key of c.row, in the way that a source row's key is spelt.
func (c *claims) spellKey() {
	c.key = c.key[:0]
	for i, column := range c.sinkKey {
		if i > 0 {
			c.key = append(c.key, ',')
		}
		c.key = value.AppendJSON(c.key, c.codec.columns[column].Type, c.row[column])
	}
}

// apply settles the queued claims, and emits the rows of the keys that this changes.
func (c *claims) apply() error {
	err := c.pages.update(&c.queue, c.settle, func() error { return c.output.emit(c.env.Out, c.codec) })
	c.queue = queue{}
	return err
}

func (c *claims) settle(e *entry, first *edit) {
	var was []byte
	if visible := e.visible(); len(visible) > 0 {
		was = visible[0].rows
	}
	result := outgoing{rows: was, weight: -1}
	var repeated bool
	var winner *edit // the last to make a claim that was the newest
	for claim := first; claim != nil; claim = claim.next {
		result.cause = claim.cause
		own := slices.IndexFunc(e.versions, func(v version) bool { return v.fingerprint == claim.after && bytes.Equal(v.rows, claim.rows) })
		switch {
		case claim.op == decode.Insert:
			if e.insertClaim(claim) {
				winner = claim
			}
		case claim.op == decode.Update:
			repeated = repeated || own == len(e.versions)-1
		default:
			// A row that is taken back on a message's word may differ from its claim, or have none.
			if own < 0 {
				own = slices.IndexFunc(e.versions, func(v version) bool { return v.fingerprint == claim.after })
			}
			e.withdrawClaim(own, claim.copies)
			if result.rows == nil {
				result.rows = claim.rows
			}
		}
	}
	if visible := e.visible(); len(visible) > 0 {
		if !repeated && bytes.Equal(visible[0].rows, was) {
			return
		}
		result.rows = visible[0].rows
		result.weight = 1
		if winner != nil && bytes.Equal(winner.rows, result.rows) {
			result.cause = winner.cause
		}
	}
	c.output.add(result)
}

// insertClaim reports whether the claim is the newest. Those of one Apply come in the order
// of their pages, and their ranks give the order of their changes.
func (e *entry) insertClaim(claim *edit) bool {
	place := len(e.versions)
	for place > 0 && e.versions[place-1].rank>>32 == claim.rank>>32 && e.versions[place-1].rank > claim.rank {
		place--
	}
	e.versions = slices.Insert(e.versions, place, version{fingerprint: claim.after, count: claim.copies, rank: claim.rank, rows: claim.rows})
	return place == len(e.versions)-1
}

// withdrawClaim takes copies of a source row's claim away, from a place on.
func (e *entry) withdrawClaim(place int, copies int64) {
	for place >= 0 && copies > 0 {
		claim := &e.versions[place]
		fingerprint := claim.fingerprint
		taken := min(claim.count, copies)
		claim.count -= taken
		copies -= taken
		if claim.count == 0 {
			e.versions = slices.Delete(e.versions, place, place+1)
		}
		place = slices.IndexFunc(e.versions, func(v version) bool { return v.fingerprint == fingerprint })
	}
}
