package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"pgweir/internal/operator"
)

// matcher finds the stored INSERT that each of a job's INSERTs continues.
type matcher struct {
	job          *Job
	old, current *parsedDefinition
	sourceNames  map[string]string // by stored name
}

// matchInserts fills in a change's INSERTs, and takes its kind from theirs.
func (j *Job) matchInserts(change *Change, stored *parsedDefinition) {
	m := &matcher{job: j, old: stored, current: parseDefinition(j.Definition)}
	m.matchSources()
	change.SourceNames = m.sourceNames
	change.Stored = each(stored.inserts, func(insert *parsedInsert) *StoredInsert { return insert.StoredInsert })
	matched := map[*Insert]*InsertChange{}
	taken := map[*StoredInsert]bool{}
	movedFrom := map[*Sink]string{}
	movedTo := map[string]*Sink{}
	for _, pair := range m.candidates() {
		sink := pair.Insert.Sink
		// A table's rows go to one other table, or stay.
		splits := cmp.Or(movedTo[pair.Was.Target], sink) != sink || cmp.Or(movedFrom[sink], pair.Was.Target) != pair.Was.Target
		if matched[pair.Insert] != nil || taken[pair.Was] || pair.Moved && splits {
			continue
		}
		matched[pair.Insert] = pair
		taken[pair.Was] = true
		if pair.Moved {
			movedFrom[sink] = pair.Was.Target
			movedTo[pair.Was.Target] = sink
		}
	}
	for _, insert := range j.Inserts {
		found := cmp.Or(matched[insert], &InsertChange{Insert: insert, Kind: ChangedIdentity})
		found.Counted = m.findSameRecords(insert)
		change.Inserts = append(change.Inserts, found)
	}
	change.Sum()
}

// findSameRecords returns an InsertChange's Counted.
func (m *matcher) findSameRecords(insert *Insert) *StoredInsert {
	position := slices.IndexFunc(m.current.inserts, func(current *parsedInsert) bool { return current.Name == storableText(insert.Name) })
	if position < 0 || m.current.shared.Compare(m.old.shared).Kind != Unchanged {
		return nil
	}
	current := m.current.inserts[position]
	selecting := func(lines []parsedLine) []parsedLine {
		return slices.DeleteFunc(lines, func(line parsedLine) bool {
			return line.fromSource == "" || line.describes("key ") || line.describes("value ")
		})
	}
	lines := selecting(current.neutralLines(nil))
	for _, old := range m.old.inserts {
		oldLines := selecting(old.neutralLines(m.sourceNames))
		sameSources := !slices.ContainsFunc(old.sources, func(name string) bool { return m.compareSource(name) != Unchanged })
		if old.Target == current.Target && sameSources && len(without(lines, oldLines))+len(without(oldLines, lines)) == 0 {
			return old.StoredInsert
		}
	}
	return nil
}

// matchSources pairs the sources that read a topic in common, and then those with one name.
func (m *matcher) matchSources() {
	m.sourceNames = map[string]string{}
	taken := map[string]bool{}
	pairBy := func(same func(oldName, name string) bool) {
		for _, oldName := range slices.Sorted(maps.Keys(m.old.sources)) {
			for _, name := range slices.Sorted(maps.Keys(m.current.sources)) {
				if m.sourceNames[oldName] == "" && !taken[name] && same(oldName, name) {
					m.sourceNames[oldName] = name
					taken[name] = true
				}
			}
		}
	}
	overlap := func(oldName, name string) bool { return m.old.sources[oldName].overlaps(m.current.sources[name]) }
	pairBy(func(oldName, name string) bool { return oldName == name && overlap(oldName, name) })
	pairBy(func(oldName, name string) bool {
		return overlap(oldName, name) && slices.Equal(m.old.sources[oldName].reading, m.current.sources[name].reading)
	})
	pairBy(overlap)
	pairBy(func(oldName, name string) bool { return oldName == name })
}

// overlaps reports whether two sources read some of the same input.
func (s *parsedSource) overlaps(other *parsedSource) bool {
	topics, isKafka := strings.CutPrefix(s.input, "topic ")
	otherTopics, otherIsKafka := strings.CutPrefix(other.input, "topic ")
	if !isKafka || !otherIsKafka {
		return s.input == other.input
	}
	listed := strings.Split(topics, ", ")
	return len(without(listed, strings.Split(otherTopics, ", "))) < len(listed)
}

// candidates lists the ways in which an INSERT could go on from a stored one, the best first.
func (m *matcher) candidates() (pairs []*InsertChange) {
	for _, current := range m.current.inserts {
		position := slices.IndexFunc(m.job.Inserts, func(insert *Insert) bool { return storableText(insert.Name) == current.Name })
		if position < 0 {
			continue
		}
		for _, old := range m.old.inserts {
			pair := &InsertChange{Insert: m.job.Inserts[position], Was: old.StoredInsert, Moved: old.Target != current.Target}
			if pair.Moved && !m.isRenaming(old.Target, current.Target) {
				continue
			}
			m.judge(pair, old, current)
			if pair.Kind != ChangedIdentity {
				pairs = append(pairs, pair)
			}
		}
	}
	rank := func(pair *InsertChange) int {
		rank := 4 * int(pair.Kind)
		if pair.Moved {
			rank += 2
		}
		if pair.Was.Name != pair.Insert.Name {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(pairs, func(a, b *InsertChange) int { return cmp.Compare(rank(a), rank(b)) })
	return pairs
}

// isRenaming reports whether one table has left the job and another has come.
func (m *matcher) isRenaming(oldTarget, target string) bool {
	writes := func(d *parsedDefinition, target string) bool {
		return slices.ContainsFunc(d.inserts, func(insert *parsedInsert) bool { return insert.Target == target })
	}
	return strings.HasPrefix(oldTarget, "table ") && strings.HasPrefix(target, "table ") && !writes(m.current, oldTarget) && !writes(m.old, target)
}

// judge says how an INSERT differs from a stored one.
func (m *matcher) judge(pair *InsertChange, old, current *parsedInsert) {
	shared := m.current.shared.Compare(m.old.shared)
	pair.Kind = shared.Kind
	pair.Republish = shared.Republish
	for _, oldName := range old.sources {
		pair.Kind = max(pair.Kind, m.compareSource(oldName))
	}
	oldLines, oldPinned := unpin(old.neutralLines(m.sourceNames))
	lines, pinned := unpin(current.neutralLines(nil))
	if len(without(oldPinned, lines))+len(without(pinned, oldLines)) > 0 {
		pair.Kind = ChangedIdentity
	}
	pair.Rekeyed = old.key != current.key
	if pair.Rekeyed {
		oldLines = withoutKey(oldLines)
		lines = withoutKey(lines)
		pair.Republish = true
		pair.Kind = max(pair.Kind, ChangedAfter)
	}
	gone := without(oldLines, lines)
	added := without(lines, oldLines)
	rest := slices.DeleteFunc(slices.Clone(gone), func(line parsedLine) bool { return m.isDroppedAggregate(line, current, added) })
	pair.Narrowed = len(rest) < len(gone)
	for _, line := range slices.Concat(rest, added) {
		pair.Kind = max(pair.Kind, line.kind)
		pair.Republish = pair.Republish || line.kind == ChangedAfter
		if pair.Rekeyed && line.stage == 0 {
			pair.Kind = ChangedIdentity // the rows that the table has can't be given the new key
		}
	}
	if pair.Rekeyed && !pair.Insert.takesAnotherKey() {
		pair.Kind = ChangedIdentity
	}
	if pair.Narrowed || pair.Moved {
		pair.Kind = max(pair.Kind, ChangedAround)
	}
}

// compareSource says how an edit of a source reaches the INSERTs that read it before and after. A line
// that only one side has belongs to a column or a watermark that those INSERTs don't use.
func (m *matcher) compareSource(oldName string) ChangeKind {
	name := m.sourceNames[oldName]
	old := m.old.sources[oldName]
	current := m.current.sources[name]
	if current == nil || !old.overlaps(current) || old.key != current.key {
		return ChangedIdentity
	}
	// A table of changes knows its stored rows by the places of their topics in its list.
	retracts := slices.ContainsFunc(m.job.Sources, func(source *Source) bool { return source.Name == name && source.Retracts })
	if retracts && !strings.HasPrefix(current.input+", ", old.input+", ") {
		return ChangedIdentity
	}
	subject := func(line string) string {
		words := strings.SplitN(line+" ", " ", 3)
		if words[0] == "column" {
			return words[0] + " " + words[1]
		}
		return words[0]
	}
	gone := without(old.reading, current.reading)
	added := without(current.reading, old.reading)
	unknown := slices.ContainsFunc(slices.Concat(gone, added), func(line string) bool { return !readingBody.MatchString(line) })
	if unknown || len(without(each(gone, subject), each(added, subject))) < len(gone) {
		return ChangedBefore
	}
	return Unchanged
}

// unpin takes out the identity's copies of steps, and returns those steps too. See sortByDefinition.
func unpin(lines []parsedLine) (rest, pinned []parsedLine) {
	all := map[parsedLine]bool{}
	for _, line := range lines {
		all[line] = true
	}
	for _, line := range lines {
		step := line
		step.kind = ChangedBefore
		if line.kind == ChangedIdentity && all[step] {
			pinned = append(pinned, step)
		} else {
			rest = append(rest, line)
		}
	}
	return rest, pinned
}

// withoutKey returns an INSERT's lines in a form that doesn't show which of its columns are the key.
func withoutKey(lines []parsedLine) (rest []parsedLine) {
	for _, line := range lines {
		column, _, isColumn := strings.Cut(line.body, " = ")
		if line.stage != 0 || !isColumn {
			rest = append(rest, line)
			continue
		}
		// A key that is a computed column has its name in the identity, and its formula beside it.
		hasFormula := line.kind == ChangedIdentity && slices.ContainsFunc(lines, func(other parsedLine) bool {
			return other.stage == 0 && other.kind != ChangedIdentity && strings.HasPrefix(other.body, column+" = ")
		})
		if !hasFormula {
			line.kind = ChangedIdentity
			rest = append(rest, line)
		}
	}
	return rest
}

// takesAnotherKey reports whether writing the INSERT's retained rows by its key is all that a
// change of that key takes. It isn't where the key decides what is stored.
func (i *Insert) takesAnotherKey() bool {
	return i.Sink.Table != nil && len(i.Sink.Key) > 0 &&
		!slices.ContainsFunc(i.Flows, func(f *Flow) bool { return f.Table != nil || f.Stage != nil && f.Stage.Weighted })
}

// isDroppedAggregate reports whether a line that is gone is an aggregate or an argument of one,
// in a stage that can do without it and has gained nothing.
func (m *matcher) isDroppedAggregate(line parsedLine, current *parsedInsert, added []parsedLine) bool {
	if line.stage == 0 || line.stage > len(current.stages) || line.kind == ChangedAfter {
		return false
	}
	isAggregate := line.link == "" && strings.Contains(line.body, " = ")
	isArgument := line.link != "" && line.describes("value ")
	if !isAggregate && !isArgument || slices.ContainsFunc(added, func(other parsedLine) bool { return other.stage == line.stage && other.kind != ChangedAfter }) {
		return false
	}
	return slices.ContainsFunc(m.job.Stages, func(stage *Stage) bool {
		narrower, ok := stage.Operator.(operator.Narrower)
		return ok && stage.Number == current.stages[line.stage-1] && narrower.Narrows(&stage.Shape)
	})
}
