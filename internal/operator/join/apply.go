package join

import (
	"slices"
	"sync"

	"pgweir/internal/operator"
)

// change is a change of a side's rows, while it is applied. Its weight is what it adds to the
// rows that the other side sees.
type change struct {
	row
	copies int64 // of the row, that are to be stored
}

// Apply joins one side's changes to the other side as it was, and then the other side's changes
// to the first as it has become. So each new pair is found once.
func (j *join) Apply(changes operator.Buffer, now *operator.Time) error {
	b := changes.(*buffer)
	first := j.firstSide(b)
	for _, s := range []*side{first, j.other(first)} {
		if err := j.applySide(s, &b.queues[s.number]); err != nil {
			return err
		}
	}
	j.index.write()
	if j.times == nil {
		return nil
	}
	return j.advance(now)
}

// firstSide picks the side to apply first. A side that counts matches comes second, or a row
// would appear without the partner that came with it. Otherwise the smaller change is the one
// that is read back.
func (j *join) firstSide(b *buffer) *side {
	left, right := j.sides[LeftSide], j.sides[RightSide]
	switch {
	case left.countsMatches:
		return right
	case right.countsMatches || len(b.queues[LeftSide].entries) < len(b.queues[RightSide].entries):
		return left
	default:
		return right
	}
}

func (j *join) applySide(s *side, q *queue) error {
	// Equal rows that are added can share a page, but not a single one.
	if s.findsRows() && (!s.pages.packsOwn || q.takesBack()) {
		q.consolidate()
	} else {
		q.sort()
	}
	return q.drain(s, func(changes []change) error { return j.applyChanges(s, changes) })
}

func (j *join) applyChanges(s *side, changes []change) error {
	if s.findsRows() {
		if err := j.takeStored(s, changes); err != nil {
			return err
		}
	}
	store := sync.OnceValue(func() error { return j.store(s, changes) })
	beforeMatching := doNothing
	if !s.findsRows() && !s.countsMatches {
		// Such changes are stored as they came, so Postgres can write them while they are matched.
		beforeMatching = store
	}
	if err := j.joinChanges(s, changes, j.isJoined, beforeMatching); err != nil {
		return err
	}
	return store()
}

func doNothing() error { return nil }

// isStored reports whether a row needs storing. One that can't match has had all its effect, unless it waits.
func (j *join) isStored(s *side, r *row) bool { return s.waits || j.canMatch(r.values) }

// takeStored removes the stored copies of the rows that some changes take back, and adds them to
// the changes' copies. In a set it does so for every change.
func (j *join) takeStored(s *side, changes []change) error {
	var places []place
	wanted := map[string]*change{}
	for i := range changes {
		c := &changes[i]
		if c.weight > 0 && !s.isSet || !j.isStored(s, &c.row) {
			continue
		}
		encoded := s.pages.encode(c.values)
		wanted[string(encoded)] = c
		own := place{slice: j.sliceOf(c.time), address: c.address}
		if s.pages.packsOwn {
			places = append(places, own)
		}
		own.rowHash = rowHash(encoded)
		places = append(places, own)
	}
	scan, err := s.pages.scanPlaces(places)
	if err != nil {
		return err
	}
	var crowd crowding
	err = s.pages.read(scan, func(p *page) error {
		before := len(p.rows)
		p.rows = slices.DeleteFunc(p.rows, func(stored *row) bool {
			c := wanted[string(s.pages.encode(stored.values))]
			if c != nil {
				c.copies += stored.weight
			}
			return c != nil
		})
		switch {
		case len(p.rows) > 0 && (crowd.isCrowded(p) || !p.isShared() && p.rowHash == packedRows):
			return s.pages.split(p, false)
		case len(p.rows) < before:
			return s.pages.rewrite(p)
		default:
			return nil
		}
	})
	for _, c := range wanted {
		c.settleWeight(s)
	}
	return err
}

// settleWeight sets the weight of a change whose stored copies have been added to its own.
func (c *change) settleWeight(s *side) {
	before := c.copies - c.weight
	c.copies = max(c.copies, 0)
	c.weight = c.copies - before
	if s.isSet {
		c.weight = min(c.copies, 1) - min(before, 1)
	}
}

// store files the rows that some changes leave. It sets each change's weight to its copies.
func (j *join) store(s *side, changes []change) error {
	rows := make([]*row, 0, len(changes))
	for i := range changes {
		if c := &changes[i]; c.copies > 0 && j.isStored(s, &c.row) {
			c.weight = c.copies
			rows = append(rows, &c.row)
			j.await(s, &c.row)
		}
	}
	if err := s.touch(rows); err != nil {
		return err
	}
	if err := s.pages.add(rows); err != nil {
		return err
	}
	return s.pages.flush()
}

// touch starts the time to live of some new rows' keys anew.
func (s *side) touch(rows []*row) error {
	if s.lifetimes == nil {
		return nil
	}
	var addresses []int64
	for ofKey := range operator.Runs(rows, sameAddress) {
		addresses = append(addresses, ofKey[0].address)
	}
	return s.lifetimes.Touch(addresses)
}
