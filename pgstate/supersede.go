package pgstate

import (
	"bytes"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
)

// A dead letter that is tried again must not overwrite a newer row of its key. So a
// letter keeps a hash of its key, and a commit that writes that key marks it superseded.
// Where the key couldn't be told, the age of the table's row decides.

func (s *sink) isKeyedTable() bool { return s.table != nil && len(s.key) > 0 }

// rowKeys returns the hash of each write's key.
func (s *sink) rowKeys(c *commit, writes []ingest.Write) ([]int64, error) {
	keys, err := s.table.identify(c, writes)
	hashes := make([]int64, len(keys))
	table := xxhash.Sum64String(s.declared.Name)
	for i, key := range keys {
		hashes[i] = int64(table ^ xxhash.Sum64String(key))
	}
	return hashes, err
}

// withholdOutdated takes out the writes of replayed letters whose keys have been written
// since. One that is known to be superseded counts, as it would have in its time. One
// that only may be stays a dead letter.
func (p *passThrough) withholdOutdated(c *commit) error {
	if len(c.replayed) == 0 || !p.sink.isKeyedTable() {
		return nil
	}
	writes := p.copies.Writes
	hashes, err := p.sink.rowKeys(c, writes)
	if err != nil {
		return err
	}
	var doubtful []pgwire.Tuple
	for place, write := range writes {
		switch stored := c.replayed[p.copies.Origins[write.Unit].Place]; {
		case stored.rowKey != nil && *stored.rowKey == hashes[place]:
			p.withheld[write.Unit] = stored.superseded
		case stored.transaction != nil:
			key, _ := bigintType.Append(write.Tuple.Pick(nil, p.sink.key), value.Int(int64(*stored.transaction))) // it fits
			doubtful = append(doubtful, withPlace(key, place))
		}
	}
	if len(doubtful) > 0 {
		table := p.sink.table
		given := append(slices.Clone(table.Keys), newColumn("pgweir_transaction", value.BigIntType, ""), placeColumn)
		err = table.guarded(c, func() error {
			return c.bulk(render("written since", table.statement("", given)), typesOf(given), doubtful, func(fields [][]byte) {
				unit := writes[placeIn(fields)].Unit
				p.withheld[unit] = true
				p.faults[unit] = fault{reason: "table " + unquoted(table.bare) + " has a row of its key that may be newer; " +
					"delete the letter, or set its transaction_id to NULL to have it replace that row"}
			})
		})
	}
	p.copies.Writes = where(writes, func(w ingest.Write) bool { return !p.withheld[w.Unit] })
	return err
}

// findKeys gives letters that never got as far as the table the keys that they were meant for.
func (s *Store) findKeys(c *commit, p *passThrough, letters []deadLetter) error {
	if !p.sink.isKeyedTable() || len(letters) == 0 {
		return nil
	}
	finder := p.sink.keyFinders[p.insert]
	if finder == nil {
		newEncoder := func(*plan.Sink) ingest.Encoder { return p.sink.newEncoder() }
		finder = ingest.NewKeyFinder(ingest.Wiring{Job: s.job, Log: s.log, NewEncoder: newEncoder}, p.insert)
		p.sink.keyFinders[p.insert] = finder
	}
	var found []ingest.Write
	err := c.keepAlive(func() error {
		for i := range letters {
			if write, ok := finder.Find(c.ctx, letters[i].Origin); ok {
				write.Unit = int32(i)
				found = append(found, write)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	hashes, err := p.sink.rowKeys(c, found)
	for i, hash := range hashes {
		letters[found[i].Unit].rowKey = &hash
	}
	return err
}

// follows reports whether one record, or part of one, came after another.
func follows(a, b ingest.Origin) bool {
	switch {
	case *a.Place != *b.Place:
		return a.Timestamp >= b.Timestamp
	case a.Offset != b.Offset:
		return a.Offset > b.Offset
	// The changes of one transaction share an offset. Each takes the row before it away
	// first, so the last to write a key is no earlier than any other.
	case !bytes.Equal(a.Value, b.Value):
		return true
	default:
		return a.Part > b.Part
	}
}

// supersede marks the letters that this commit's rows supersede: the INSERT's new ones,
// which failed before the table or were refused by it, and those that are stored.
func (p *passThrough) supersede(c *commit, job string, failed, refused []deadLetter) error {
	writes := p.copies.Writes
	if !p.sink.isKeyedTable() || len(writes) == 0 || len(failed)+len(refused) == 0 && !p.sink.keyedLetters {
		return nil
	}
	hashes, err := p.sink.rowKeys(c, writes)
	if err != nil {
		return err
	}
	newest := make(map[int64]int32, len(writes)) // the last accepted unit of each key
	refusedKeys := map[int32][]int64{}
	for place, write := range writes {
		if p.faults.has(write.Unit) {
			refusedKeys[write.Unit] = append(refusedKeys[write.Unit], hashes[place])
		} else {
			newest[hashes[place]] = write.Unit
		}
	}
	for i, letter := range refused {
		if keys := refusedKeys[letter.unit]; len(keys) == 1 {
			refused[i].rowKey = &keys[0]
			refused[i].superseded = newest[keys[0]] > letter.unit
		}
	}
	for i, letter := range failed {
		if letter.rowKey != nil {
			unit, written := newest[*letter.rowKey]
			failed[i].superseded = written && follows(p.copies.Origins[unit], letter.Origin)
		}
	}
	if !p.sink.keyedLetters {
		return nil
	}
	keys := make([]int64, 0, len(newest))
	before := make([]int64, 0, len(newest))
	for key, unit := range newest {
		id := int64(math.MaxInt64)
		if stored := c.replayed[p.copies.Origins[unit].Place]; stored != nil {
			id = stored.ID // a replayed letter is newer only than those before it
		}
		keys = append(keys, key)
		before = append(before, id)
	}
	c.later(fixed("supersede letters"), job, keys, before)
	return nil
}
