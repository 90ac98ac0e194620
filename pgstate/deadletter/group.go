package deadletter

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/ingest"
)

// row is the letters that INSERTs have made of one record.
type row struct {
	id      int64
	letters []*Letter

	// For each INSERT, the row of its previous letter: of all, and of those from this partition.
	previous, previousInPartition []*row
}

// recordKey is what the letters of one record have in common.
type recordKey struct {
	place    *ingest.Place // nil in a replay
	storedID int64         // 0 outside a replay
	offset   int64
	part     int32
	// The changes of one Postgres transaction share an offset, and may even be equal.
	digest uint64
	repeat int32 // how many equal records the INSERT has set aside before
}

type insertKey[Key comparable] struct {
	insert string
	key    Key
}

// group gathers letters into rows. A replay goes by id, so the rows come in an order that
// keeps each INSERT's letters in the order in which they are given.
func group(letters []Letter, replayed Replayed) []*row {
	var rows []*row
	byRecord := map[recordKey]*row{}
	repeats := map[insertKey[*row]]int32{} // by the row of the first equal record
	last := map[string]*row{}
	lastInPartition := map[insertKey[*ingest.Place]]*row{}
	for i := range letters {
		letter := &letters[i]
		key := keyOf(letter, replayed)
		if first := byRecord[key]; first != nil && first.has(letter.Insert) {
			repeats[insertKey[*row]{letter.Insert, first}]++
			key.repeat = repeats[insertKey[*row]{letter.Insert, first}]
		}
		found := byRecord[key]
		if found == nil {
			found = &row{}
			byRecord[key] = found
			rows = append(rows, found)
		}
		found.letters = append(found.letters, letter)

		partition := insertKey[*ingest.Place]{letter.Insert, letter.Place}
		found.previous = append(found.previous, last[letter.Insert])
		found.previousInPartition = append(found.previousInPartition, lastInPartition[partition])
		last[letter.Insert] = found
		lastInPartition[partition] = found
	}
	// INSERTs may disagree on the order of records from different partitions. Whichever of
	// them loses in the first sort, the second restores the order within each partition.
	rows = sortAfter(rows, func(r *row) []*row { return r.previous })
	return sortAfter(rows, func(r *row) []*row { return r.previousInPartition })
}

func keyOf(letter *Letter, replayed Replayed) recordKey {
	var digest xxhash.Digest
	digest.Reset()
	_, _ = digest.Write(letter.Key) // a digest's Write never fails
	_, _ = digest.Write(letter.Value)
	for _, header := range letter.Headers {
		_, _ = digest.Write(header.Value)
	}
	key := recordKey{offset: letter.Offset, part: letter.Part, digest: digest.Sum64()}
	if stored := replayed[letter.Place]; stored != nil {
		key.storedID = stored.ID
	} else {
		key.place = letter.Place
	}
	return key
}

func (r *row) has(insert string) bool {
	return slices.ContainsFunc(r.letters, func(letter *Letter) bool { return letter.Insert == insert })
}

// sortAfter returns the rows with each after its predecessors, as far as those form no cycle.
func sortAfter(rows []*row, predecessors func(*row) []*row) []*row {
	sorted := make([]*row, 0, len(rows))
	seen := make(map[*row]bool, len(rows))
	var visit func(*row)
	visit = func(r *row) {
		if r == nil || seen[r] {
			return
		}
		seen[r] = true
		for _, earlier := range predecessors(r) {
			visit(earlier)
		}
		sorted = append(sorted, r)
	}
	for _, r := range rows {
		visit(r)
	}
	return sorted
}
