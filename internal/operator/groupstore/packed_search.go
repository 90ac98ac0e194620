package groupstore

import (
	"bytes"
	"slices"
	"sort"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// arrivals is the values that a Part has for one group of a packedSet.
type arrivals struct {
	part  *Part
	table *groups.Table // the part's table for the set
	group int           // the entry in the part's Groups
	hash  int64

	waiting []groups.Ranked // the entries of table that are in no page yet, in order
	// crowded is set if another group has the same hash. The first page that the index gives for a
	// rank may then be the other's, so all the later ones are read too.
	crowded bool

	// These are of the round in hand.
	passed   int  // how many of waiting come before the end of the last page that was found
	answered bool // a probe has found a page of the group, or has shown that it is crowded
}

// placed takes the place of a waiting value once that is in a page. No entry has its number.
const placed = ^groups.Ranked(0)

// probe asks for the page in which a group has the values of some rank.
type probe struct {
	*arrivals
	rank int64
}

// pageSearch finds the pages that arriving values belong in, and has them rewritten.
//
// Many values may share a page, and nothing tells which until it has been read. So the search goes
// in rounds, each of which probes for an even sample of the values that are left.
type pageSearch struct {
	*packedSet
	pages *pageWriter

	unplaced []*arrivals
	found    []foundPage
	arena    value.Arena // holds the arrays of found
	key      []byte
	pageKey  []byte
}

// merge adds the values that parts have for the numbered set, and counts the new ones in their groups.
func (s *packedSet) merge(parts []*Part, number int, groupTable *Table) error {
	search := &pageSearch{packedSet: s, pages: s.newPageWriter()}
	for _, part := range parts {
		table := part.packed[number]
		table.DropIndex()
		byGroup := s.sortByGroup(table, part.Groups.Len())
		sameHash := func(a, b groups.Ranked) bool { return GroupHash(a) == GroupHash(b) }
		for run := range operator.Runs(groupTable.ByHash(part.Groups), sameHash) {
			for _, group := range run {
				err := search.add(&arrivals{
					part: part, table: table, group: group.Entry(), hash: GroupHash(group),
					waiting: byGroup.of(group.Entry()), crowded: len(run) > 1,
				})
				if err != nil {
					return err
				}
			}
		}
	}
	if err := search.placeAll(); err != nil {
		return err
	}
	return search.pages.writer.Flush()
}

// groupedValues is the entries of a Part's table for a packedSet, one group's after another's.
type groupedValues struct {
	entries []groups.Ranked
	ends    []int32 // for each group
}

func (g groupedValues) of(group int) []groups.Ranked {
	if group == 0 {
		return g.entries[:g.ends[0]]
	}
	return g.entries[g.ends[group-1]:g.ends[group]]
}

func (s *packedSet) sortByGroup(table *groups.Table, groupCount int) groupedValues {
	var key []byte
	next := make([]int32, groupCount+1) // where each group's next entry goes
	for entry := range table.Len() {
		key = table.Key(key[:0], entry)
		group, _ := splitPackedKey(key)
		next[group+1]++
	}
	for group := range groupCount {
		next[group+1] += next[group]
	}
	entries := make([]groups.Ranked, table.Len())
	for entry := range table.Len() {
		key = table.Key(key[:0], entry)
		group, encoded := splitPackedKey(key)
		entries[next[group]] = groups.NewRanked(s.rank(encoded), entry)
		next[group]++
	}
	return groupedValues{entries: entries, ends: next}
}

// add has a group's values placed, together with those of a chunk of groups.
func (s *pageSearch) add(group *arrivals) error {
	groups.RadixSort(group.waiting)
	switch {
	case len(group.waiting) == 0:
		return nil
	case !group.part.hasStoredValues:
		return s.pages.begin(group)
	}
	s.unplaced = append(s.unplaced, group)
	if len(s.unplaced) < budget.ChunkRows {
		return nil
	}
	return s.placeAll()
}

func (s *pageSearch) placeAll() error {
	// A live job's commit has few enough values to probe for each, in one round.
	const firstProbes, growth = 1024, 4
	for probes := firstProbes; len(s.unplaced) > 0; probes = min(probes*growth, budget.ChunkRows) {
		if err := s.round(probes); err != nil {
			return err
		}
		s.unplaced = slices.DeleteFunc(s.unplaced, func(group *arrivals) bool { return len(group.waiting) == 0 })
		if len(s.unplaced) == 0 {
			break
		}
		// The next round may ask for a page that this one has written.
		if err := s.pages.writer.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// round places some of each group's values, with about so many probes.
func (s *pageSearch) round(probes int) error {
	var total int
	for _, group := range s.unplaced {
		total += len(group.waiting)
	}
	stride := (total + probes - 1) / probes
	var single, crowded []probe
	for _, group := range s.unplaced {
		group.passed = 0
		group.answered = false
		if group.crowded {
			crowded = append(crowded, probe{group, group.waiting[0].Rank()})
			continue
		}
		for at := 0; at == 0 || at+stride <= len(group.waiting); at += stride {
			single = append(single, probe{group, group.waiting[at].Rank()})
		}
	}
	if err := s.ask(single, &operator.Scan{Limit: 1}); err != nil {
		return err
	}
	if err := s.ask(crowded, &operator.Scan{Unbounded: true}); err != nil {
		return err
	}
	for _, group := range s.unplaced {
		if !group.answered {
			if err := s.pages.begin(group); err != nil {
				return err
			}
		}
		group.waiting = slices.DeleteFunc(group.waiting, func(entry groups.Ranked) bool { return entry == placed })
	}
	return nil
}

// ask completes a scan with some probes, and rewrites the pages that it finds.
func (s *pageSearch) ask(probes []probe, scan *operator.Scan) error {
	scan.Table = s.Table
	scan.Equal = lastRankAt
	scan.Between = true
	for _, p := range probes {
		scan.Add(operator.Timestamp(p.part.Groups.Scope.ID), value.Int(p.hash), value.Int(p.rank), value.Int(maxRank))
	}
	err := s.store.Scan(scan, func(row *operator.Row) {
		p := probes[row.Range]
		s.key = p.part.Groups.Key(s.key[:0], p.group)
		s.pageKey = s.groupCodec.Append(s.pageKey[:0], row.Values[pageKeysAt:])
		switch {
		case bytes.Equal(s.key, s.pageKey):
			p.answered = true
			s.take(p, row)
		case scan.Limit > 0:
			p.answered = true
			p.crowded = true
		}
	}, s.rewriteFound)
	if err != nil {
		return err
	}
	return s.rewriteFound()
}

// take keeps a page with the waiting values that belong in it, unless an earlier probe has.
func (s *pageSearch) take(p probe, row *operator.Row) {
	page := foundPage{arrivals: p.arrivals, id: row.ID, first: row.Values[firstRankAt].Int(), last: row.Values[lastRankAt].Int()}
	// A page also takes the values that come before it and after the page before.
	rest := p.waiting[p.passed:]
	from := sort.Search(len(rest), func(i int) bool { return rest[i].Rank() >= min(p.rank, page.first) })
	to := sort.Search(len(rest), func(i int) bool { return rest[i].Rank() > page.last })
	if from == to {
		return
	}
	p.passed += to
	page.arriving = rest[from:to]
	page.arrays = s.arena.Items(len(s.Columns) - s.arraysAt())
	for i, array := range row.Values[s.arraysAt():] {
		page.arrays[i] = s.arena.Clone(value.BytesType, array)
	}
	s.found = append(s.found, page)
}

func (s *pageSearch) rewriteFound() error {
	for i := range s.found {
		if err := s.pages.rewrite(&s.found[i]); err != nil {
			return err
		}
	}
	s.found = s.found[:0]
	s.arena.Reset()
	return nil
}
