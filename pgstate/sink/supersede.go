package sink

import (
	"bytes"
	"math"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/deadletter"
	"pgweir/pgstate/result"
)

// A dead letter that is tried again must not overwrite a newer row of its key. So a
// letter keeps a hash of its key, and a commit that writes that key marks it superseded.
// Where the key couldn't be told, the age of the table's row decides.

// noRowKey is the hash of a letter from a table of changes, which none of this applies to.
var noRowKey int64

func (s *Sink) isKeyedTable() bool { return s.table != nil && len(s.key) > 0 }

// rowKeys returns the hash of each write's key.
func (s *Sink) rowKeys(commit *Commit, writes []ingest.Write) ([]int64, error) {
	keys, err := s.table.Identify(commit.Tx, writes)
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
func (p *PassThrough) withholdOutdated(commit *Commit, writes []ingest.Write) ([]ingest.Write, error) {
	if len(commit.Replayed) == 0 || !p.sink.isKeyedTable() {
		return writes, nil
	}
	hashes, err := p.sink.rowKeys(commit, writes)
	if err != nil {
		return nil, err
	}
	var doubtful []pgwire.Tuple
	for place, write := range writes {
		switch stored := commit.Replayed[p.copies.Records[write.Unit].Place]; {
		case stored.RowKey != nil && *stored.RowKey == noRowKey:
		case stored.RowKey != nil && *stored.RowKey == hashes[place]:
			p.withheld[write.Unit] = stored.Superseded
		case stored.Transaction != nil:
			key, _ := db.BigintType.Append(write.Tuple.Pick(nil, p.sink.key), value.Int(int64(*stored.Transaction))) // it fits
			doubtful = append(doubtful, result.WithPlace(key, place))
		}
	}
	if len(doubtful) > 0 {
		table := p.sink.table
		err = table.WrittenSince(commit.Tx, doubtful, func(place int) {
			unit := writes[place].Unit
			p.withheld[unit] = true
			p.faults[unit] = result.Fault{Reason: "table " + result.Unquoted(table.BareName) + " has a row of its key that may be newer; " +
				"purge the letter, or set its transaction_id to NULL to have it replace that row"}
		})
	}
	p.copies.Writes = result.Where(p.copies.Writes, p.isWritten)
	return result.Where(writes, p.isWritten), err
}

func (p *PassThrough) isWritten(write ingest.Write) bool { return !p.withheld[write.Unit] }

// findKeys gives letters that never got as far as the table the keys that they were meant for.
func (p *PassThrough) findKeys(commit *Commit, letters []deadletter.Letter) error {
	if !p.sink.isKeyedTable() || len(letters) == 0 {
		return nil
	}
	finder := p.sink.keyFinders[p.Insert]
	if finder == nil {
		newEncoder := func(*plan.Sink) ingest.Encoder { return p.sink.NewEncoder() }
		finder = ingest.NewKeyFinder(ingest.Wiring{Job: p.sinks.job, Log: p.sinks.log, NewEncoder: newEncoder}, p.Insert)
		p.sink.keyFinders[p.Insert] = finder
	}
	var found []ingest.Write
	err := commit.KeepAlive(func() error {
		for i := range letters {
			if write, ok := finder.Find(commit.Context, letters[i].Placed); ok {
				write.Unit = int32(i)
				found = append(found, write)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	hashes, err := p.sink.rowKeys(commit, found)
	for i, hash := range hashes {
		letters[found[i].Unit].RowKey = &hash
	}
	return err
}

// follows reports whether one record, or part of one, came after another.
func follows(a, b ingest.Placed) bool {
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
func (p *PassThrough) supersede(commit *Commit, failed, refused []deadletter.Letter) error {
	writes := p.copies.Writes
	if !p.sink.isKeyedTable() || len(writes) == 0 || len(failed)+len(refused) == 0 && !commit.KeyedLetters {
		return nil
	}
	hashes, err := p.sink.rowKeys(commit, writes)
	if err != nil {
		return err
	}
	newest := make(map[int64]int32, len(writes)) // the last accepted unit of each key
	refusedKeys := map[int32][]int64{}
	for place, write := range writes {
		if p.faults.Has(write.Unit) {
			refusedKeys[write.Unit] = append(refusedKeys[write.Unit], hashes[place])
		} else {
			newest[hashes[place]] = write.Unit
		}
	}
	for i, letter := range refused {
		if keys := refusedKeys[letter.Unit]; len(keys) == 1 {
			refused[i].RowKey = &keys[0]
			refused[i].Superseded = newest[keys[0]] > letter.Unit
		}
	}
	for i, letter := range failed {
		if letter.RowKey != nil {
			unit, written := newest[*letter.RowKey]
			failed[i].Superseded = written && follows(p.copies.Records[unit], letter.Placed)
		}
	}
	if !commit.KeyedLetters {
		return nil
	}
	keys := make([]int64, 0, len(newest))
	before := make([]int64, 0, len(newest))
	for key, unit := range newest {
		id := int64(math.MaxInt64)
		if stored := commit.Replayed[p.copies.Records[unit].Place]; stored != nil {
			id = stored.ID // a replayed letter is newer only than those before it
		}
		keys = append(keys, key)
		before = append(before, id)
	}
	commit.Later(supersedeLettersSQL, p.sinks.job.Name, keys, before)
	return nil
}
