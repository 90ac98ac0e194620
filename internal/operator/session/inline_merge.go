package session

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// fragment is an entry of a fragmentBuffer's table, with the hash of its key.
type fragment struct{ entry, hash int32 }

// merger applies a fragmentBuffer. It walks the fragments and the stored sessions together,
// in order of hash and time. A stored session that a fragment touches is deleted and added
// to that fragment. Then the fragments that touch are joined, stored, and published if due.
type merger struct {
	*inline
	before  operator.Progress // the timeline before this change
	writer  *sessionWriter
	table   *groups.Table
	lastEnd int64

	fragments []fragment // by hash, key and start
	stored    int        // the fragments before this one have been stored
	complete  int        // no further session will be added to the fragments before this one

	// replaced has, by entry, the published sessions that a fragment has taken in.
	replaced map[int32][]windows.Span
	// collided has the hashes that several keys were seen to share, and shared their withdrawn
	// origins. Withdrawing one may take another key's row along, so they are published again.
	collided  map[int32]bool
	shared    []operator.Origin
	lastPlace place

	into, from aggregate.State
	key        []byte
	partials   []value.Value
}

func newMerger(o *inline, table *groups.Table) *merger {
	m := &merger{
		inline: o, before: o.env.Timeline.Progress, writer: o.sessions.newWriter(), table: table, lastEnd: windows.MinTime,
		fragments: make([]fragment, table.Len()), replaced: map[int32][]windows.Span{}, collided: map[int32]bool{},
		lastPlace: place{hash: -1}, partials: make([]value.Value, len(o.layout.Columns)),
	}
	table.DropIndex()
	for entry := range m.fragments {
		m.key = table.Key(m.key[:0], entry)
		m.fragments[entry] = fragment{entry: int32(entry), hash: int32(groups.Hash(m.key))}
		m.lastEnd = max(m.lastEnd, table.Span(entry).End)
	}
	slices.SortFunc(m.fragments, func(a, b fragment) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return cmp.Or(table.CompareKeys(int(a.entry), int(b.entry)), cmp.Compare(m.span(a).Start, m.span(b).Start))
	})
	m.joinFragments()
	return m
}

func (m *merger) span(f fragment) windows.Span { return m.table.Span(int(f.entry)) }

func (m *merger) sameKey(a, b fragment) bool {
	return a.hash == b.hash && m.table.CompareKeys(int(a.entry), int(b.entry)) == 0
}

func (m *merger) touch(a, b fragment) bool { return m.sameKey(a, b) && m.span(a).Touches(m.span(b)) }

// joinFragments leaves no two fragments of a key touching.
func (m *merger) joinFragments() {
	joined := m.fragments[:0]
	for _, f := range m.fragments {
		if len(joined) > 0 {
			last := joined[len(joined)-1]
			if m.touch(last, f) {
				m.join(last, f)
				continue
			}
			if last.hash == f.hash && !m.sameKey(last, f) {
				m.collided[f.hash] = true
			}
		}
		joined = append(joined, f)
	}
	m.fragments = joined
}

// join moves all that one fragment has into another.
func (m *merger) join(into, from fragment) {
	m.table.SetSpan(int(into.entry), m.span(into).Join(m.span(from)))
	m.table.State(int(into.entry), &m.into)
	m.table.State(int(from.entry), &m.from)
	m.layout.Merge(&m.into, &m.from)
	m.from.Clear()
	if spans, ok := m.replaced[from.entry]; ok {
		m.replaced[into.entry] = append(spans, m.replaced[into.entry]...)
		delete(m.replaced, from.entry)
	}
}

// firstWithHash returns the first unstored fragment whose hash is not below some.
func (m *merger) firstWithHash(hash int64) int {
	rest := m.fragments[m.stored:]
	return m.stored + sort.Search(len(rest), func(i int) bool { return int64(rest[i].hash) >= hash })
}

// find returns the first fragment that a stored session touches, or -1.
func (m *merger) find(s *session) int {
	first := m.firstWithHash(s.hash)
	for first < len(m.fragments) && int64(m.fragments[first].hash) == s.hash {
		ofKey := m.fragments[first:]
		ofKey = ofKey[:sort.Search(len(ofKey), func(i int) bool { return !m.sameKey(ofKey[0], ofKey[i]) })]
		m.key = m.table.Key(m.key[:0], int(ofKey[0].entry))
		if bytes.Equal(m.key, s.partition) {
			i := sort.Search(len(ofKey), func(i int) bool { return m.span(ofKey[i]).End >= s.Start })
			if i < len(ofKey) && m.span(ofKey[i]).Touches(s.Span) {
				return first + i
			}
			break
		}
		first += len(ofKey)
	}
	return -1
}

func (m *merger) run() error {
	var spans []windows.Span
	scan := m.sessions.scanByHash()
	asked := 0
	for sameHash := range operator.Runs(m.fragments, func(a, b fragment) bool { return a.hash == b.hash }) {
		spans = spans[:0]
		for _, f := range sameHash {
			spans = append(spans, m.span(f))
		}
		askNear(scan, int64(sameHash[0].hash), spans, m.before)
		asked += len(sameHash)
		if scan.Ranges() < budget.ChunkRows && asked < len(m.fragments) {
			continue
		}
		scan.Unbounded = m.layout.Texts > 0 || scan.Ranges() >= manyRanges
		if err := m.sessions.scan(scan, m.takeIn, m.storeComplete); err != nil {
			return err
		}
		scan.Reset()
		m.complete = asked
		if err := m.storeComplete(); err != nil {
			return err
		}
	}
	if err := m.writer.finish(); err != nil {
		return err
	}
	return m.republishShared()
}

// takeIn moves a stored session into the first fragment that it touches, if there is one.
func (m *merger) takeIn(s *session) {
	if s.place() == m.lastPlace {
		m.collided[int32(s.hash)] = true
	}
	m.lastPlace = s.place()
	at := m.find(s)
	if at < 0 {
		return
	}
	f := m.fragments[at]
	m.writer.remove(s)
	m.table.SetSpan(int(f.entry), m.span(f).Join(s.Span))
	m.table.State(int(f.entry), &m.into)
	m.layout.Merge(&m.into, m.load(s.rest))
	if s.isPublished(m.before.Published) {
		m.replaced[f.entry] = append(m.replaced[f.entry], s.Span)
	}
	m.complete = at
	if m.collided[f.hash] {
		// The sessions of the keys with this hash come mixed.
		m.complete = m.firstWithHash(s.hash)
	}
}

// storeComplete stores the sessions that the complete fragments make.
func (m *merger) storeComplete() error {
	for ; m.stored < m.complete; m.stored++ {
		f := m.fragments[m.stored]
		if next := m.stored + 1; next < len(m.fragments) && m.touch(f, m.fragments[next]) {
			m.join(m.fragments[next], f)
			continue
		}
		m.store(f)
		if err := m.writer.flushIfFull(); err != nil {
			return err
		}
		if err := m.env.Out.Pause(); err != nil {
			return err
		}
	}
	return nil
}

// store writes a fragment that is a whole session, and publishes it if it is due or has
// taken in a session that was published.
func (m *merger) store(f fragment) {
	published := m.env.Timeline.Published
	replaced := m.replaced[f.entry]
	delete(m.replaced, f.entry)
	m.key = m.table.Key(m.key[:0], int(f.entry))
	m.table.State(int(f.entry), &m.into)
	m.layout.Store(&m.into, m.partials)
	s := session{Span: m.span(f), partition: m.key, hash: int64(f.hash), rest: m.partials}
	s.flushed = len(replaced) > 0 && s.End > published
	m.writer.add(&s)

	for _, span := range replaced {
		m.env.Out.Withdraw(operator.Origin{Span: span, Hash: s.hash, Key: s.partition})
		if m.collided[f.hash] {
			m.shared = append(m.shared, operator.Origin{Span: span, Hash: s.hash})
		}
	}
	if s.isPublished(published) {
		origin := s.origin()
		origin.Replaces = len(replaced) > 0
		m.emit(origin, &m.into)
	}
	m.into.Clear() // which frees its text
}

func (m *merger) republishShared() error {
	if len(m.shared) == 0 {
		return nil
	}
	// A chunk's withdrawals apply before its rows, so the rows so far must go first.
	if err := m.env.Out.Flush(); err != nil {
		return err
	}
	return m.republishOrigins(m.shared, func(s *session) bool { return s.isPublished(m.env.Timeline.Published) })
}
