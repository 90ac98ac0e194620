package session

import (
	"bytes"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/windows"
)

// hashRange is the hashes from low to high, inclusive.
type hashRange struct{ low, high int64 }

var allHashes = []hashRange{{0, groups.Hashes - 1}}

// hashesOf returns the hashes of some events' groups.
func hashesOf(events []event) []hashRange {
	hashes := make([]int64, len(events))
	for i := range events {
		hashes[i] = groups.Hash(events[i].key())
	}
	return singleHashes(hashes)
}

func singleHashes(hashes []int64) (ranges []hashRange) {
	slices.Sort(hashes)
	for _, hash := range slices.Compact(hashes) {
		ranges = append(ranges, hashRange{hash, hash})
	}
	return ranges
}

// selection is some groups of a session.
type selection struct {
	session *numberedSession
	hashes  []hashRange
	// family is the same in the selections whose rows take each other's place.
	family int
}

// scanGroups calls each for the selected groups that have rows. each may use the Emitter.
func (o *numbered) scanGroups(selections []selection, each func(*selection, *groupstore.Entry)) error {
	var (
		owners   []*selection // for each range
		expected int64
	)
	table := o.aggregates.Groups
	scan := table.NewScan()
	read := func() error {
		scan.Unbounded = o.layout.Texts > 0 || expected > budget.ChunkRows
		err := table.Scan(scan, func(entry *groupstore.Entry) {
			if entry.Count() > 0 {
				each(owners[entry.Range], entry)
			}
		}, o.out.Pause)
		if err != nil {
			return err
		}
		scan.Reset()
		owners = owners[:0]
		expected = 0
		return o.out.Pause()
	}
	for i := range selections {
		rows := &selections[i]
		for _, hashes := range rows.hashes {
			table.AddGroups(scan, rows.session.number, hashes.low, hashes.high)
			owners = append(owners, rows)
			expected += 1 + rows.session.groups*(hashes.high-hashes.low)/groups.Hashes
			if len(owners) < budget.ChunkRows {
				continue
			}
			if err := read(); err != nil {
				return err
			}
		}
	}
	return read()
}

// correction replaces published rows. As far as memory allows, it withdraws a group's old
// row together with giving its new one, so that a sink sees an update.
type correction struct {
	*numbered
	earlier map[familyHash][]earlierRow
	order   []familyHash
	bytes   int
}

type familyHash struct {
	family int
	hash   int64
}

type earlierRow struct {
	origin    operator.Origin
	withdrawn bool
}

func (o *numbered) newCorrection() *correction {
	return &correction{numbered: o, earlier: map[familyHash][]earlierRow{}}
}

// remember reads which rows are to be withdrawn. Call it before their groups change.
func (c *correction) remember(published []selection) error {
	const rowBytes = 200
	return c.scanGroups(published, func(rows *selection, entry *groupstore.Entry) {
		row := earlierRow{origin: rows.session.groupOrigin(entry.Key, entry.Hash)}
		hasRoom := c.bytes < budget.Working/2
		// An origin that many groups share must be withdrawn before any of them is published.
		if rows.session.oneOrigin || !hasRoom {
			c.out.Withdraw(row.origin)
			row.withdrawn = true
		}
		if !hasRoom {
			return
		}
		row.origin.Key = slices.Clone(entry.Key)
		id := familyHash{rows.family, entry.Hash}
		c.earlier[id] = append(c.earlier[id], row)
		c.order = append(c.order, id)
		c.bytes += rowBytes + len(entry.Key)
	})
}

// publish emits the selected groups, and withdraws all the remembered rows.
func (c *correction) publish(selections []selection) error {
	err := c.scanGroups(selections, func(rows *selection, entry *groupstore.Entry) {
		earlier := c.earlier[familyHash{rows.family, entry.Hash}]
		c.withdraw(earlier)
		origin := rows.session.groupOrigin(entry.Key, entry.Hash)
		origin.Replaces = slices.ContainsFunc(earlier, func(row earlierRow) bool { return bytes.Equal(row.origin.Key, entry.Key) })
		c.emit(origin, c.load(entry.Partials), rows.session.number)
	})
	if err != nil {
		return err
	}
	for _, id := range c.order {
		c.withdraw(c.earlier[id])
		if err := c.out.Pause(); err != nil {
			return err
		}
	}
	return c.out.Finish()
}

func (c *correction) withdraw(rows []earlierRow) {
	for i := range rows {
		if !rows[i].withdrawn {
			c.out.Withdraw(rows[i].origin)
			rows[i].withdrawn = true
		}
	}
}

// republish withdraws some rows and emits them again.
func (o *numbered) republish(selections []selection) error {
	for i := range selections {
		selections[i].family = i
	}
	c := o.newCorrection()
	if err := c.remember(selections); err != nil {
		return err
	}
	return c.publish(selections)
}

func (o *numbered) Republish() error {
	return o.sessions.scanInBatches(o.sessions.scanAll(), o.canRepublish, func(batch []*session) error {
		var (
			waiting []selection
			rows    int64
		)
		for _, stored := range batch {
			s := readNumbered(stored)
			parts := s.groups/budget.ChunkRows + 1
			if s.oneOrigin {
				parts = 1
			}
			for part := range parts {
				sharesOrigin := s.oneOrigin && len(waiting) > 0 && waiting[len(waiting)-1].session.hash == s.hash
				if rows >= budget.ChunkRows/2 && !sharesOrigin {
					if err := o.republish(waiting); err != nil {
						return err
					}
					waiting = nil
					rows = 0
				}
				low, high := groupstore.HashRange(part, parts)
				waiting = append(waiting, selection{session: s, hashes: []hashRange{{low, high}}})
				rows += s.groups / parts
			}
		}
		return o.republish(waiting)
	})
}

func (o *numbered) Retry(origins []operator.Origin) error {
	return o.republishOrigins(origins, o.canRepublish)
}

func (o *numbered) republishOrigins(origins []operator.Origin, wanted func(*session) bool) error {
	type prefixed struct {
		span   windows.Span
		prefix int64
	}
	hashes := map[prefixed][]int64{}
	asked := map[int64]bool{}
	scan := o.sessions.scanByEnd()
	for _, origin := range origins {
		id := prefixed{origin.Span, origin.Hash / groups.Hashes}
		hashes[id] = append(hashes[id], origin.Hash%groups.Hashes)
		if !asked[origin.End] {
			asked[origin.End] = true
			scan.Add(operator.Timestamp(origin.End), operator.Timestamp(origin.End))
		}
	}
	var selections []selection
	err := o.sessions.scan(scan, func(stored *session) {
		s := readNumbered(stored)
		ofGroups := hashes[prefixed{s.Span, s.originPrefix()}]
		switch {
		case !wanted(stored):
		case s.oneOrigin && slices.Contains(hashes[prefixed{s.Span, 0}], s.hash):
			selections = append(selections, selection{session: s, hashes: allHashes})
		case !s.oneOrigin && len(ofGroups) > 0:
			selections = append(selections, selection{session: s, hashes: singleHashes(ofGroups)})
		}
	}, nil)
	if err != nil {
		return err
	}
	return o.republish(selections)
}
