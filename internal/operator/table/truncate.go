package table

import (
	"encoding/binary"
	"math/rand/v2"

	"pgweir/internal/format/decode"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// truncation is the end of all rows of one topic's table.
type truncation struct {
	topic int32
	decode.Provenance
}

// truncations applies truncations lazily: to an entry when a change reaches it, and to all the
// others when the commit ends. So a row that comes again unchanged changes nothing.
type truncations struct {
	open []truncation // the commit's
	// An entry's mark is base plus the number of the open ones that it has seen. The base is
	// drawn anew for each commit, so the marks of earlier commits stand for none.
	base uint64
	// earlier is how many of the open ones came before the buffer that is being applied.
	earlier int
	// floors has each topic's last truncation of an earlier commit, if its position is known.
	// A change from before that may still come, through another partition.
	floors []truncation
}

// floorsHash is the hash of the one row that stores the floors.
const floorsHash = -1

// precedes reports whether one change is certain to have been made before another. Times
// are compared too, since a database that is restored goes back to earlier positions.
func precedes(a, b decode.Provenance) bool {
	return a.Position != 0 && a.Position < b.Position && a.Millis <= b.Millis
}

// begin takes over a buffer's truncations.
func (t *truncations) begin(rows *pages, buffer *Buffer) error {
	t.earlier = len(t.open)
	t.open = append(t.open, buffer.truncations...)
	if t.earlier == 0 && len(t.open) > 0 {
		t.base = rand.Uint64() >> 16
	}
	if !buffer.positioned {
		return nil
	}
	_, err := t.readFloors(rows)
	return err
}

// catchUp applies to an entry those of the commit's first truncations that it hasn't seen.
func (t *truncations) catchUp(e *entry, count int) {
	if count == 0 {
		return
	}
	seen := e.mark - t.base
	if seen > uint64(len(t.open)) {
		seen = 0
	}
	for ; seen < uint64(count); seen++ {
		if next := t.open[seen]; next.topic == e.topic && !precedes(next.Provenance, e.Provenance) {
			e.versions = e.versions[:0]
			e.early = nil
		}
	}
	e.mark = t.base + seen
}

// outdates reports whether a truncation that came earlier was made later than a change.
func (t *truncations) outdates(change *edit) bool {
	for _, list := range [...][]truncation{t.floors, t.open[:t.earlier+change.truncations]} {
		for _, truncation := range list {
			if truncation.topic == change.topic && precedes(change.Provenance, truncation.Provenance) {
				return true
			}
		}
	}
	return false
}

func (t *truncations) readFloors(rows *pages) (stored []operator.RowID, err error) {
	scan := &operator.Scan{Table: rows.Table, Equal: 1}
	scan.Add(value.Int(floorsHash))
	t.floors = t.floors[:0]
	err = rows.env.Store.Scan(scan, func(row *operator.Row) {
		stored = append(stored, row.ID)
		for r := reader(row.Values[pageColumn].Text()); len(r) > 0; {
			floor := truncation{topic: int32(r.varint())}
			floor.Position = r.varint()
			floor.Millis = r.varint()
			t.floors = append(t.floors, floor)
		}
	}, nil)
	return stored, err
}

// finish ends a commit whose truncations have been applied to every entry.
func (t *truncations) finish(rows *pages) error {
	open := t.open
	t.open = nil
	stored, err := t.readFloors(rows)
	if err != nil {
		return err
	}
	latest := map[int32]decode.Provenance{}
	for _, truncation := range append(t.floors, open...) {
		if truncation.Position != 0 && !precedes(truncation.Provenance, latest[truncation.topic]) {
			latest[truncation.topic] = truncation.Provenance
		}
	}
	var encoded []byte
	for topic, floor := range latest {
		for _, n := range [...]int64{int64(topic), floor.Position, floor.Millis} {
			encoded = binary.AppendVarint(encoded, n)
		}
	}
	for _, id := range stored {
		rows.writer.Delete(id)
		rows.added--
	}
	if encoded != nil {
		rows.writer.Insert([]value.Value{value.Int(floorsHash), value.Bytes(encoded)})
		rows.added++
	}
	return rows.writer.Flush()
}
