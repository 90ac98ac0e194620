package groupstore

import (
	"bytes"
	"maps"
	"slices"
	"strconv"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// anchor is a known position among a group's values, near where a percentile was last found.
// Every change to the values keeps its count true, so the next walk can start there and reads
// only as far as the percentile has moved. An anchor may be dropped at any time.
type anchor struct {
	id    operator.RowID
	value value.Value // which the group need not hold any more
	below int64       // how many of the group's values are less; never 0 in a stored anchor
}

// fewestAnchored is the size of the smallest group that is worth an anchor.
const fewestAnchored = 4 * firstPageRows

func newAnchorTable(env *operator.Env, spec AggregatesSpec, number int, call *aggregate.Holistic) *Table {
	return NewTable(env.Store, TableSpec{
		Name: "anchors" + strconv.Itoa(number), Comment: "Where " + call.Name + " lay when it was last computed",
		Scope: spec.Scope, Keys: env.Keys, Layout: CountOnly,
		Members:  []operator.Column{{Name: "value_1", Type: value.DoubleType, Comment: "A value near the percentile."}},
		Partials: []operator.Column{{Name: aggregate.RowsColumn, Type: value.BigIntType, Comment: "How many of the group's values are less."}},
	})
}

// scopedGroup names a group in a scope.
type scopedGroup struct {
	scope int64
	group string
}

// findAnchors returns the stored anchors of some groups, none of which is named twice.
func (s *holisticSet) findAnchors(wanted []scopedGroup) (map[scopedGroup][]anchor, error) {
	scan := s.anchors.NewScan()
	for _, g := range wanted {
		hash := groups.Hash([]byte(g.group))
		s.anchors.AddGroups(scan, g.scope, hash, hash)
	}
	found := map[scopedGroup][]anchor{}
	return found, s.anchors.Scan(scan, func(entry *Entry) {
		g := wanted[entry.Range]
		if group, _ := s.anchors.SplitKey(entry.Key); string(group) == g.group {
			found[g] = append(found[g], anchor{entry.ID, entry.Values[s.anchors.keysAt+len(s.groupCodec)], entry.Count()})
		}
	}, nil)
}

// readAnchors gives the large groups their anchors, and returns those groups.
func (s *holisticSet) readAnchors(all []*percentileGroup) (large []*percentileGroup, err error) {
	if s.anchors == nil {
		return nil, nil
	}
	var wanted []scopedGroup
	seen := map[scopedGroup]bool{}
	for _, g := range all {
		if name := (scopedGroup{g.scopes[0], string(g.group)}); g.count >= fewestAnchored && !seen[name] {
			seen[name] = true
			wanted = append(wanted, name)
			large = append(large, g)
		}
	}
	found, err := s.findAnchors(wanted)
	for i, g := range large {
		g.anchors = found[wanted[i]]
	}
	return large, err
}

// moveAnchors gives new anchors to the groups in which a walk has needed more than one page.
func (s *holisticSet) moveAnchors(large []*percentileGroup) error {
	if len(large) == 0 {
		return nil
	}
	writer := s.store.NewWriter(s.anchors.Table)
	row := make([]value.Value, len(s.anchors.Columns))
	for _, g := range large {
		if !slices.ContainsFunc(g.walks, func(w *walk) bool { return w.pages > 1 }) {
			continue
		}
		for _, old := range g.anchors {
			writer.Delete(old.id)
		}
		for _, w := range g.walks {
			if w.reached.below > 0 {
				key := s.anchors.AppendMember(bytes.Clone(g.group), []value.Value{w.reached.value})
				s.anchors.fillRow(row, WholeScope(g.scopes[0]), key)[0] = value.Int(w.reached.below)
				writer.Insert(row)
			}
		}
	}
	return writer.Flush()
}

// recountAnchors keeps the anchors true to a part's change of the values.
func (s *holisticSet) recountAnchors(parts []*Part, set int) error {
	if s.anchors == nil {
		return nil
	}
	var wanted []scopedGroup
	anchors := map[scopedGroup][]anchor{}
	find := func() error {
		found, err := s.findAnchors(wanted)
		maps.Copy(anchors, found)
		wanted = wanted[:0]
		return err
	}
	var key []byte
	for _, part := range parts {
		if part.Values[set].Stored == 0 {
			continue
		}
		for entry := range part.Groups.Len() {
			key = part.Groups.Key(key[:0], entry)
			wanted = append(wanted, scopedGroup{part.Groups.Scope.ID, string(key)})
			if budget.ChunkIsFull(len(wanted), len(wanted)*len(key)) {
				if err := find(); err != nil {
					return err
				}
			}
		}
	}
	if err := find(); err != nil || len(anchors) == 0 {
		return err
	}
	return s.writeRecounted(anchors, s.changesBelow(anchors, eachDelta(parts, func(p *Part) *Delta { return p.Values[set] })))
}

// changesBelow returns how many values some deltas add below each anchor.
func (s *holisticSet) changesBelow(anchors map[scopedGroup][]anchor, deltas []*Delta) map[operator.RowID]int64 {
	var (
		key    []byte
		state  aggregate.State
		member [1]value.Value
	)
	changes := map[operator.RowID]int64{}
	for _, delta := range deltas {
		for entry := range delta.Len() {
			key = delta.Key(key[:0], entry)
			group, encoded := s.SplitKey(key)
			s.DecodeMember(encoded, member[:])
			delta.State(entry, &state)
			for _, a := range anchors[scopedGroup{delta.Scope.ID, string(group)}] {
				if value.Compare(value.DoubleType, member[0], a.value) < 0 {
					changes[a.id] += state.Rows()
				}
			}
		}
	}
	return changes
}

// writeRecounted stores the anchors' new counts. One with nothing below it goes, so a group
// that has lost all its values leaves none behind.
func (s *holisticSet) writeRecounted(anchors map[scopedGroup][]anchor, changes map[operator.RowID]int64) error {
	writer := s.store.NewWriter(s.anchors.Table)
	for _, ofGroup := range anchors {
		for _, a := range ofGroup {
			switch below := a.below + changes[a.id]; below {
			case a.below:
			case 0:
				writer.Delete(a.id)
			default:
				writer.Update(a.id, []value.Value{value.Int(below)})
			}
		}
	}
	return writer.Flush()
}
