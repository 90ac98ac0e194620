package pgstate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Where a table's key is loose, rows whose keys differ for the job may compete for one
// of the table's. Postgres finds them, by an index on the key as the table holds it.

// looseStatement is the data of the statements on such a ledger.
type looseStatement struct {
	*relation
	Table       *resultTable
	Bare, Index string
	Given       []column
}

// keyIndex names the index that the ledger needs, or is "" if it needs none. The name
// changes with the types of the table's key.
func (l *ledger) keyIndex() string {
	if !l.sink.hasLooseKey() {
		return ""
	}
	return fmt.Sprintf("%s_key_%08x", strings.TrimSuffix(l.bare, "_written"), uint32(xxhash.Sum64String(l.sink.table.HeldKey(""))))
}

func (l *ledger) keyIndexes(tx *session) (names []string, err error) {
	var name string
	err = tx.query(fixed("key indexes"), []any{l.Name}, []any{&name}, func() { names = append(names, name) })
	return names, err
}

// dropKeyIndex drops an index that was made for other types.
func (l *ledger) dropKeyIndex(tx *session) error {
	names, err := l.keyIndexes(tx)
	for _, name := range names {
		if name != l.keyIndex() {
			tx.later("DROP INDEX " + ident("pgweir", name))
		}
	}
	return err
}

func (l *ledger) createKeyIndex(tx *session) error {
	if l.keyIndex() == "" {
		return nil
	}
	if names, err := l.keyIndexes(tx); err != nil || len(names) > 0 {
		return err
	}
	return tx.script(render("create key index", looseStatement{relation: l.relation, Table: l.sink.table, Bare: ident(l.bare), Index: l.keyIndex()}))
}

// place is an origin without what doesn't tell it from others.
type place struct {
	windows.Span
	hash  int64
	stage int
}

func placeOf(o origin) place { return place{o.Span, o.Hash, o.Stage} }

// rivalry is what a flush does to one spelling of a key in one window.
type rivalry struct {
	gone, put *entry
	newest    *entry  // the row that wins the key now, of any spelling and window
	spellings []entry // the newest row of each spelling in the window
}

// replaceLooseWinners corrects a table with a loose key. Of a window's rows that spell
// one key in different ways, all but the winner are refused.
func (l *ledgerOutlet) replaceLooseWinners(c *commit, p *publisher, gone []entry) error {
	if err := l.record(c, l.puts); err != nil {
		return err
	}
	rivalries, err := l.findRivals(c, gone)
	if err != nil {
		return err
	}
	var removed, winners []entry
	settled := map[string]bool{}
	win := func(e *entry) {
		if key := string(e.tuple.Pick(nil, l.sink.key)); !settled[key] {
			settled[key] = true
			removed = append(removed, *e) // if it is refused, no other row may stand for it
			winners = append(winners, *e)
		}
	}
	is := func(a, b *entry) bool {
		return a != nil && placeOf(a.origin) == placeOf(b.origin) && bytes.Equal(a.tuple, b.tuple)
	}
	refused := map[place]bool{}
	for _, r := range rivalries {
		switch {
		case r.newest == nil && r.put != nil:
			win(r.put) // the table can't hold its key, and will say why
		case r.newest == nil:
			removed = append(removed, *r.gone)
		case is(r.gone, r.newest) && !p.st.hasRefusals:
		case is(r.put, r.newest):
			win(r.put)
		case r.put != nil && placeOf(r.put.origin) == placeOf(r.newest.origin), r.gone != nil && compareOrigins(r.gone.origin, r.newest.origin) >= 0:
			win(r.newest)
		}
		l.refuseLosers(p, r, refused)
	}
	return l.replace(c, p, removed, winners)
}

func (l *ledgerOutlet) findRivals(c *commit, gone []entry) ([]*rivalry, error) {
	var (
		rivalries []*rivalry
		wanted    []pgwire.Tuple
	)
	known := map[string]*rivalry{}
	window := originColumns[1:3]
	rivalryOf := func(e *entry) *rivalry {
		probe, _ := pgwire.Encode(e.tuple.Pick(nil, l.sink.key), typesOf(window), []value.Value{stamp(e.Start), stamp(e.End)}) // times fit
		if known[string(probe)] == nil {
			known[string(probe)] = &rivalry{}
			wanted = append(wanted, withPlace(probe, len(rivalries)))
			rivalries = append(rivalries, known[string(probe)])
		}
		return known[string(probe)]
	}
	for i := range gone {
		r := rivalryOf(&gone[i])
		r.gone = newer(r.gone, &gone[i])
	}
	for i := range l.puts {
		r := rivalryOf(&l.puts[i])
		r.put = newer(r.put, &l.puts[i])
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	given := slices.Concat(l.Keys, window, []column{placeColumn})
	sql := render("rivals", looseStatement{relation: l.relation, Table: l.sink.table, Given: given})
	return rivalries, c.bulk(sql, typesOf(given), wanted, func(fields [][]byte) {
		r := rivalries[placeIn(fields)]
		found := parseEntry(&l.store, fields[2:])
		if isNewest := fields[1][0] != 0; isNewest {
			r.newest = &found
		} else {
			r.spellings = append(r.spellings, found)
		}
	})
}

// refuseLosers refuses the rows that lose in a window, and lifts the refusal of one that
// has come to win there.
func (l *ledgerOutlet) refuseLosers(p *publisher, r *rivalry, refused map[place]bool) {
	if len(r.spellings) == 0 {
		return
	}
	slices.SortFunc(r.spellings, func(a, b entry) int {
		return cmp.Or(compareOrigins(b.origin, a.origin), bytes.Compare(b.tuple, a.tuple))
	})
	winner := r.spellings[0]
	if r.gone != nil && compareOrigins(r.gone.origin, winner.origin) > 0 {
		p.lifted = append(p.lifted, winner.origin)
	}
	for _, loser := range r.spellings[1:] {
		if refused[placeOf(loser.origin)] {
			continue
		}
		refused[placeOf(loser.origin)] = true
		p.addRefusal(refusal{
			origin: loser.origin,
			label:  l.keyText(loser),
			reason: fmt.Sprintf("table %s takes its key for that of another row, which is spelt differently and has won", unquoted(l.sink.table.bare)),
		})
	}
}

// keyText spells an entry's key in the sink for people.
func (l *ledger) keyText(e entry) string {
	parts := make([]string, len(l.Keys))
	for i, field := range e.tuple.Pick(nil, l.sink.key).Fields() {
		key := &l.Keys[i]
		parts[i] = key.Name + "=" + string(value.AppendJSON(nil, key.Type.Value, key.Type.Decode(field)))
	}
	return strings.Join(parts, ", ")
}
