package sink

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/result"
	"pgweir/pgstate/statement"
)

// Where a table's key is loose, rows whose keys differ for the job may compete for one
// of the table's. Postgres finds them, by an index on the key as the table holds it.

// looseStatement is the data of the statements on such a ledger.
type looseStatement struct {
	*statement.Relation
	Table       *result.Table
	Bare, Index string
	Given       []statement.Column
}

// looseConflict is what a flush does to one spelling of a key in one window.
type looseConflict struct {
	gone      *entry  // the newest row that the flush takes out of the ledger
	put       *entry  // the newest that it adds
	newest    *entry  // the row that wins the key now, of any spelling and window
	spellings []entry // the newest row of each spelling in the window
}

// replaceLooseWinners corrects a table with a loose key. Of a window's rows that spell
// one key in different ways, all but the winner are refused.
func (l *ledgerOutlet) replaceLooseWinners(commit *Commit, publisher *Publisher, gone []entry) error {
	if err := l.record(commit, l.puts); err != nil {
		return err
	}
	conflicts, err := l.findConflicts(commit, gone)
	if err != nil {
		return err
	}
	var removed, winners []entry
	settled := map[string]bool{}
	win := func(row *entry) {
		if key := string(row.tuple.Pick(nil, l.sink.key)); !settled[key] {
			settled[key] = true
			removed = append(removed, *row) // if it is refused, no other row may stand for it
			winners = append(winners, *row)
		}
	}
	sameRow := func(a, b *entry) bool {
		return a != nil && originKeyOf(a.Origin) == originKeyOf(b.Origin) && bytes.Equal(a.tuple, b.tuple)
	}
	refused := map[originKey]bool{}
	for _, conflict := range conflicts {
		switch {
		case conflict.newest == nil && conflict.put != nil:
			win(conflict.put) // the table can't hold its key, and will say why
		case conflict.newest == nil:
			removed = append(removed, *conflict.gone)
		case sameRow(conflict.gone, conflict.newest) && !publisher.HasRefusals:
			// The table has the winner already.
		case sameRow(conflict.put, conflict.newest):
			win(conflict.put)
		case conflict.put != nil && originKeyOf(conflict.put.Origin) == originKeyOf(conflict.newest.Origin),
			conflict.gone != nil && compareOrigins(conflict.gone.Origin, conflict.newest.Origin) >= 0:
			win(conflict.newest)
		}
		l.refuseLosers(publisher, conflict, refused)
	}
	return l.replace(commit, publisher, removed, winners)
}

// findConflicts asks the ledger who else has the keys of the rows that have gone and that are put.
func (l *ledgerOutlet) findConflicts(commit *Commit, gone []entry) ([]*looseConflict, error) {
	var (
		conflicts []*looseConflict
		wanted    []pgwire.Tuple
	)
	known := map[string]*looseConflict{}
	window := originColumns[1:3]
	conflictFor := func(row *entry) *looseConflict {
		bounds := []value.Value{db.Timestamp(row.Start), db.Timestamp(row.End)}
		probe, _ := pgwire.Encode(row.tuple.Pick(nil, l.sink.key), statement.TypesOf(window), bounds) // times fit
		if known[string(probe)] == nil {
			known[string(probe)] = &looseConflict{}
			wanted = append(wanted, result.WithPlace(probe, len(conflicts)))
			conflicts = append(conflicts, known[string(probe)])
		}
		return known[string(probe)]
	}
	for i := range gone {
		conflict := conflictFor(&gone[i])
		conflict.gone = newer(conflict.gone, &gone[i])
	}
	for i := range l.puts {
		conflict := conflictFor(&l.puts[i])
		conflict.put = newer(conflict.put, &l.puts[i])
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	given := slices.Concat(l.Keys, window, []statement.Column{result.PlaceColumn})
	sql := findRivalsSQL.Render(looseStatement{Relation: l.Relation, Table: l.sink.table, Given: given})
	return conflicts, commit.Bulk(sql, statement.TypesOf(given), wanted, func(fields [][]byte) {
		conflict := conflicts[result.PlaceIn(fields)]
		found := parseEntry(&l.store, fields[2:])
		if isNewest := fields[1][0] != 0; isNewest {
			conflict.newest = &found
		} else {
			conflict.spellings = append(conflict.spellings, found)
		}
	})
}

// refuseLosers refuses the rows that lose in a window, and lifts the refusal of one that
// has come to win there.
func (l *ledgerOutlet) refuseLosers(publisher *Publisher, conflict *looseConflict, refused map[originKey]bool) {
	if len(conflict.spellings) == 0 {
		return
	}
	slices.SortFunc(conflict.spellings, func(a, b entry) int {
		return cmp.Or(compareOrigins(b.Origin, a.Origin), bytes.Compare(b.tuple, a.tuple))
	})
	winner := conflict.spellings[0]
	if conflict.gone != nil && compareOrigins(conflict.gone.Origin, winner.Origin) > 0 {
		publisher.lifted = append(publisher.lifted, winner.Origin)
	}
	for _, loser := range conflict.spellings[1:] {
		if refused[originKeyOf(loser.Origin)] {
			continue
		}
		refused[originKeyOf(loser.Origin)] = true
		publisher.addRefusal(refusal{
			Origin: loser.Origin,
			label:  l.keyText(loser),
			reason: fmt.Sprintf("table %s takes its key for that of another row, which is spelt differently and has won", result.Unquoted(l.sink.table.BareName)),
		})
	}
}

// keyText spells an entry's key in the sink for people.
func (l *ledger) keyText(row entry) string {
	parts := make([]string, len(l.Keys))
	for i, field := range row.tuple.Pick(nil, l.sink.key).Fields() {
		key := &l.Keys[i]
		parts[i] = key.Name + "=" + string(value.AppendJSON(nil, key.Type.Value, key.Type.Decode(field)))
	}
	return strings.Join(parts, ", ")
}
