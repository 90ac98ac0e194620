package sink

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/result"
	"pgweir/pgstate/statement"
	"pgweir/windows"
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

// keyIndex names the index that the ledger needs, or is "" if it needs none. The name
// changes with the types of the table's key.
func (l *ledger) keyIndex() string {
	if !l.sink.hasLooseKey() {
		return ""
	}
	return fmt.Sprintf("%s_key_%08x", strings.TrimSuffix(l.BareName, "_written"), uint32(xxhash.Sum64String(l.sink.table.HeldKey(""))))
}

func (l *ledger) keyIndexes(tx *db.Tx) (names []string, err error) {
	var name string
	err = tx.Query(keyIndexesSQL, []any{l.Name}, []any{&name}, func() { names = append(names, name) })
	return names, err
}

// dropKeyIndex drops an index that was made for other types.
func (l *ledger) dropKeyIndex(tx *db.Tx) error {
	names, err := l.keyIndexes(tx)
	for _, name := range names {
		if name != l.keyIndex() {
			tx.Later("DROP INDEX " + statement.Ident("pgweir", name))
		}
	}
	return err
}

func (l *ledger) createKeyIndex(tx *db.Tx) error {
	if l.keyIndex() == "" {
		return nil
	}
	if names, err := l.keyIndexes(tx); err != nil || len(names) > 0 {
		return err
	}
	return tx.Script(createKeyIndexSQL.Render(looseStatement{Relation: l.Relation, Table: l.sink.table, Bare: statement.Ident(l.BareName), Index: l.keyIndex()}))
}

// originKey is an origin without what doesn't tell it from others.
type originKey struct {
	windows.Span
	hash  int64
	stage int
}

func keyOf(origin operator.Origin) originKey {
	return originKey{origin.Span, origin.Hash, origin.Stage}
}

// looseConflict is what a flush does to one spelling of a key in one window.
type looseConflict struct {
	gone, put *entry
	newest    *entry  // the row that wins the key now, of any spelling and window
	spellings []entry // the newest row of each spelling in the window
}

// replaceLooseWinners corrects a table with a loose key. Of a window's rows that spell
// one key in different ways, all but the winner are refused.
func (l *ledgerOutlet) replaceLooseWinners(commit *Commit, publisher *Publisher, gone []entry) error {
	if err := l.record(commit, l.puts); err != nil {
		return err
	}
	rivalries, err := l.findRivals(commit, gone)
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
	is := func(a, b *entry) bool {
		return a != nil && keyOf(a.Origin) == keyOf(b.Origin) && bytes.Equal(a.tuple, b.tuple)
	}
	refused := map[originKey]bool{}
	for _, conflict := range rivalries {
		switch {
		case conflict.newest == nil && conflict.put != nil:
			win(conflict.put) // the table can't hold its key, and will say why
		case conflict.newest == nil:
			removed = append(removed, *conflict.gone)
		case is(conflict.gone, conflict.newest) && !publisher.HasRefusals:
		case is(conflict.put, conflict.newest):
			win(conflict.put)
		case conflict.put != nil && keyOf(conflict.put.Origin) == keyOf(conflict.newest.Origin), conflict.gone != nil && compareOrigins(conflict.gone.Origin, conflict.newest.Origin) >= 0:
			win(conflict.newest)
		}
		l.refuseLosers(publisher, conflict, refused)
	}
	return l.replace(commit, publisher, removed, winners)
}

func (l *ledgerOutlet) findRivals(commit *Commit, gone []entry) ([]*looseConflict, error) {
	var (
		rivalries []*looseConflict
		wanted    []pgwire.Tuple
	)
	known := map[string]*looseConflict{}
	window := originColumns[1:3]
	rivalryOf := func(row *entry) *looseConflict {
		probe, _ := pgwire.Encode(row.tuple.Pick(nil, l.sink.key), statement.TypesOf(window), []value.Value{db.Timestamp(row.Start), db.Timestamp(row.End)}) // times fit
		if known[string(probe)] == nil {
			known[string(probe)] = &looseConflict{}
			wanted = append(wanted, result.WithPlace(probe, len(rivalries)))
			rivalries = append(rivalries, known[string(probe)])
		}
		return known[string(probe)]
	}
	for i := range gone {
		conflict := rivalryOf(&gone[i])
		conflict.gone = newer(conflict.gone, &gone[i])
	}
	for i := range l.puts {
		conflict := rivalryOf(&l.puts[i])
		conflict.put = newer(conflict.put, &l.puts[i])
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	given := slices.Concat(l.Keys, window, []statement.Column{result.PlaceColumn})
	sql := findRivalsSQL.Render(looseStatement{Relation: l.Relation, Table: l.sink.table, Given: given})
	return rivalries, commit.Bulk(sql, statement.TypesOf(given), wanted, func(fields [][]byte) {
		conflict := rivalries[result.PlaceIn(fields)]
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
		if refused[keyOf(loser.Origin)] {
			continue
		}
		refused[keyOf(loser.Origin)] = true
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
