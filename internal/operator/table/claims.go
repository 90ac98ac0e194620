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
	env        *operator.Env
	codec      *rowCodec
	sinkKey    []int
	eachChange bool
	pages      *pages
	queue      queue
	output     output

	rank  uint64 // of the key's last output; it only grows, so that sorting keeps a key's order
	arena value.Arena
	row   []value.Value
	key   []byte
}

func newClaims(env *operator.Env, codec *rowCodec, spec Spec) *claims {
	// An edit to the job may reorder the key's columns.
	sinkKey := slices.SortedFunc(slices.Values(spec.SinkKey), func(a, b int) int { return strings.Compare(env.Values[a].Name, env.Values[b].Name) })
	return &claims{
		env: env, codec: codec, sinkKey: sinkKey, eachChange: spec.EachChange, output: output{toSink: true},
		pages: newPages(env, codec, "claims", "The rows that claim each key of the result. The last of a key is in the result."),
	}
}

// add queues a claim for each row that is given, and withdraws that of each that is taken back.
func (c *claims) add(rows outgoing) {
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
		c.queue.add(c.key, &edit{
			op: op, cause: rows.cause, after: xxhash.Sum64(rows.key), rows: start[:len(start)-len(rest)],
			rank: rows.rank, copies: max(rows.weight, -rows.weight),
		})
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
	return c.pages.update(&c.queue, c.settle, func() error { return c.output.emit(c.env.Out, c.codec) })
}

// settle applies the claims to one key.
func (c *claims) settle(e *entry, edits *keyEdits) {
	c.rank = 0
	for first := 0; first < edits.len(); {
		first = c.settleRun(e, edits, first)
	}
}

// settleRun applies the claims whose net effect is to be emitted, and returns the next.
func (c *claims) settleRun(e *entry, edits *keyEdits, first int) (next int) {
	old := outgoing{key: e.key, rows: e.newestRows(), weight: -1}
	current := outgoing{key: e.key, weight: 1}
	var repeated bool
	var winner outgoing // of the last claim that was the newest when it was made
	firstRank := edits.at(first).rank
	for next = first; next < edits.len(); next++ {
		claim := edits.at(next)
		if c.eachChange && claim.rank != firstRank {
			break
		}
		old.cause = claim.cause
		c.rank = max(c.rank, claim.rank)
		own := slices.IndexFunc(e.versions, func(v version) bool { return v.fingerprint == claim.after && bytes.Equal(v.rows, claim.rows) })
		switch claim.op {
		case decode.Insert:
			if e.insertClaim(claim) {
				winner = outgoing{rows: claim.rows, cause: claim.cause}
			}
		case decode.Update:
			repeated = repeated || own >= 0 && own == len(e.versions)-1
		default:
			// A row that is taken back on a message's word may differ from its claim, or have none.
			if own < 0 {
				own = slices.IndexFunc(e.versions, func(v version) bool { return v.fingerprint == claim.after })
			}
			if own < 0 && old.rows == nil {
				old.rows = claim.rows
			}
			e.withdrawClaim(own, claim.copies)
		}
	}
	current.rows = e.newestRows()
	current.cause = old.cause
	old.rank = c.rank
	current.rank = c.rank
	if winner.rows != nil && bytes.Equal(winner.rows, current.rows) {
		current.cause = winner.cause
	}
	switch {
	case !bytes.Equal(old.rows, current.rows):
		c.output.add(old)
		c.output.add(current)
	case repeated || winner.rows != nil && old.rows != nil:
		// The sink may have refused the row when another source row gave it.
		c.output.add(current)
	}
	return next
}

func (e *entry) newestRows() []byte {
	if len(e.versions) == 0 {
		return nil
	}
	return e.versions[len(e.versions)-1].rows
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
