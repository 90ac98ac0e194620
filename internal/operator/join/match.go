package join

import (
	"sort"

	"pgweir/windows"
)

// joinChanges emits what those of a side's changes that pass a test add to the result, and counts
// the matches on both sides. The changes are in order of address and time. It calls beforeMatching
// for each page of partners that it has read.
func (j *join) joinChanges(s *side, changes []change, included func(*row) bool, beforeMatching func() error) error {
	probes := make([]*row, 0, len(changes))
	for i := range changes {
		if r := &changes[i].row; r.weight != 0 && included(r) && j.canMatch(r.values) {
			probes = append(probes, r)
		}
	}
	if err := j.probe(s, probes, beforeMatching); err != nil || !s.countsMatches {
		return err
	}
	for i := range changes {
		r := &changes[i].row
		if err := j.emitAlone(s, r, r.matches > 0, r.weight); err != nil {
			return err
		}
	}
	return nil
}

// probe reads the other side's rows that may match some of a side's changes, and matches each.
func (j *join) probe(s *side, probes []*row, beforeMatching func() error) error {
	other := j.other(s)
	scan, err := other.pages.scanKeys(j.partnerPlaces(s, probes))
	if err != nil {
		return err
	}
	var crowd crowding
	return other.pages.read(scan, func(p *page) error {
		if err := beforeMatching(); err != nil {
			return err
		}
		var (
			ofKey             []*row
			unwanted, changed bool
		)
		for i, stored := range p.rows {
			if i == 0 || stored.address != p.rows[i-1].address {
				ofKey = withAddress(probes, stored.address)
			}
			unwanted = unwanted || len(ofKey) == 0
			before := stored.matches
			if err := j.matchStored(other, stored, j.inTime(other, stored, ofKey)); err != nil {
				return err
			}
			changed = changed || stored.matches != before
		}
		switch {
		case unwanted && crowd.isCrowded(p):
			return other.pages.split(p, other.pages.packsOwn)
		case changed:
			return other.pages.rewrite(p)
		default:
			return nil
		}
	})
}

// partnerPlaces lists where the partners of some of a side's rows are filed, if they are in own pages.
func (j *join) partnerPlaces(s *side, probes []*row) []place {
	var places []place
	var listed place // the last that was added
	for _, r := range probes {
		first, last, step := windows.MinTime, windows.MinTime, int64(1)
		if j.times != nil {
			first, last = j.times.partnerSlices(s.number, r.time)
			step = j.times.slices.Size
		}
		for slice := first; slice <= last; slice += step {
			// A key's rows come in order of time, so its slices are listed once unless the clock is set back.
			if len(places) == 0 || r.address != listed.address || slice > listed.slice || j.times != nil && j.times.jump > 0 {
				listed = place{slice: slice, address: r.address}
				places = append(places, listed)
			}
		}
	}
	return places
}

// withAddress returns those of some sorted rows that have an address.
func withAddress(rows []*row, address int64) []*row {
	rows = rows[sort.Search(len(rows), func(i int) bool { return rows[i].address >= address }):]
	return rows[:sort.Search(len(rows), func(i int) bool { return rows[i].address > address })]
}

// inTime returns those of some rows, in order of time, that lie within the bounds of a side's row.
func (j *join) inTime(s *side, r *row, candidates []*row) []*row {
	if j.times == nil {
		return candidates
	}
	first, last := j.times.partners(s.number, r.time)
	candidates = candidates[sort.Search(len(candidates), func(i int) bool { return candidates[i].time >= first }):]
	return candidates[:sort.Search(len(candidates), func(i int) bool { return candidates[i].time > last })]
}

// matchStored matches one of a side's stored rows with some changes of the other side.
func (j *join) matchStored(s *side, stored *row, changes []*row) error {
	copies := s.copiesSeen(stored)
	shownMatched := stored.matches > 0
	for _, c := range changes {
		if !j.addresses.sameKey(stored.values, c.values) {
			continue
		}
		j.output.setPair(s.number, stored.values, c.values)
		matched, err := j.output.conditionHolds()
		if err != nil {
			if err := j.output.refuse(j.pairTime(s, stored, c), copies*c.weight, err); err != nil {
				return err
			}
		}
		if !matched {
			continue
		}
		if j.other(s).countsMatches {
			c.matches += copies
		}
		if s.countsMatches {
			stored.matches += c.weight
		}
		if s.countsMatches && !shownMatched {
			shownMatched = true
			if err := j.showMatched(s, stored, true); err != nil {
				return err
			}
		}
		if j.spec.Join.GivesPairs() {
			if err := j.output.emitPair(j.pairTime(s, stored, c), copies*c.weight); err != nil {
				return err
			}
		}
	}
	if shownMatched && stored.matches == 0 {
		return j.showMatched(s, stored, false)
	}
	return nil
}

// showMatched corrects the result for a stored row that has found its first match, or lost its last.
func (j *join) showMatched(s *side, stored *row, matched bool) error {
	if err := j.emitAlone(s, stored, !matched, -stored.weight); err != nil {
		return err
	}
	return j.emitAlone(s, stored, matched, stored.weight)
}

// emitAlone emits the row that a side's row gives apart from its pairs, if it gives one.
func (j *join) emitAlone(s *side, r *row, matched bool, weight int64) error {
	kind := j.spec.Join
	appears := kind == Semi || kind == Mark
	if !matched {
		appears = kind.KeepsUnmatched(s.number) && j.isDue(s, r)
	}
	if !appears {
		return nil
	}
	return j.output.emitAlone(j.eventTime(r), weight, s.number, r.values, matched)
}
