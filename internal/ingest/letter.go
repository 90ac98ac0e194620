package ingest

import (
	"cmp"
	"fmt"
	"slices"

	"pgweir/internal/pgwire"
	"pgweir/internal/source"
)

// Placed is a record with the place that it came from.
type Placed struct {
	*Place
	source.Record
	// Part is 0, except in a table of changes: see PartRow.
	Part int32
}

// Letter is a record that an INSERT set aside. The letters that several INSERTs make of
// one record share its bytes.
type Letter struct {
	Placed
	Insert string
	Reason string
	Late   bool // it came too late; otherwise it is bad

	position letterPosition
}

// letterPosition is where a letter stands in a batch that lanes fill: they add a portion
// at a time, and within it an INSERT at a time.
type letterPosition struct {
	portion int64 // how many records the batch had taken before the portion
	insert  int
	unit    int32
}

func (l Letter) compareTo(other letterPosition) int {
	return cmp.Or(
		cmp.Compare(l.position.portion, other.portion),
		cmp.Compare(l.position.insert, other.insert),
		cmp.Compare(l.position.unit, other.unit),
	)
}

// Copies is what an INSERT without aggregation writes. It keeps the records too,
// since one whose row Postgres refuses becomes a dead letter.
type Copies struct {
	Writes  []Write
	Records []Placed
	Serials []int64 // for each of those, how many records the batch had taken before it
}

// Write is a row to put in a sink, or whose key to remove from it.
type Write struct {
	Tuple  pgwire.Tuple
	Remove bool
	Unit   int32 // writes of one unit stand together, and succeed or fail together
}

func (t *route) setAside(b *Batch, unit int32, outcome outcome) {
	r := t.reading
	letter := Letter{Insert: r.Job.Inserts[t.insert].Name, Late: outcome != rejected, position: t.positionOf(b, unit)}
	switch settings := r.Job.Settings; {
	case outcome == rejected:
		letter.Reason = t.rejected[unit].Error()
	case t.branches[0].stage.Final:
		letter.Reason = "its window has been sent to a topic that can't take a row back"
	case outcome == partlyLate:
		letter.Reason = fmt.Sprintf("its windows on one side of a UNION ALL are final: pgweir.allowed-lateness is %s", settings.Lateness)
	case settings.Strict:
		letter.Reason = fmt.Sprintf("its windows are final: pgweir.allowed-lateness is %s", settings.Lateness)
	default:
		letter.Reason = fmt.Sprintf("its windows' state was deleted: pgweir.state-retention is %s", settings.Retention)
	}
	earlier := t.earlierLetter(b, unit)
	if earlier == nil {
		letter.Placed = b.keep(r.placed(unit))
	} else {
		letter.Placed = earlier.Placed
	}
	b.bytes += letterOverhead + len(letter.Reason)
	b.Letters = append(b.Letters, letter)
}

// letterOverhead is the memory of a Letter without its bytes: in a slice that grows, and
// again in the commit that stores it.
const letterOverhead = 500

func (t *route) positionOf(b *Batch, unit int32) letterPosition {
	return letterPosition{portion: b.Counts.Records, insert: t.insert, unit: unit}
}

// earlierLetter returns the letter that an earlier INSERT has made of a unit, or nil.
func (t *route) earlierLetter(b *Batch, unit int32) *Letter {
	routes := t.reading.routes
	for _, earlier := range routes[:slices.Index(routes, t)] {
		if earlier.outcomes[unit] < partlyLate {
			continue
		}
		i, found := slices.BinarySearchFunc(b.Letters, earlier.positionOf(b, unit), Letter.compareTo)
		if found {
			return &b.Letters[i]
		}
	}
	return nil
}
