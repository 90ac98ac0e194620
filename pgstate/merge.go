package pgstate

import (
	"pgweir/internal/groups"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// sheet is a table of groups from a batch, being merged with its stored slice.
// Afterwards its entries hold the merged partials.
type sheet struct {
	*groups.Table
	part    *groups.Part
	rows    int64  // how many the slice had stored
	added   int64  // how many more it has now
	touched int    // entries from here on were only read
	found   []bool // for each entry, whether it was stored
	whole   bool   // no stored row of the slice is missing from it
	order   []groups.Ranked
}

func newSheet(part *groups.Part, table *groups.Table, rows int64) *sheet {
	// Reading a slice through costs less than probing for a third of its rows.
	const probeCost = 3
	return &sheet{Table: table, part: part, rows: rows, touched: table.Len(), whole: rows <= probeCost*int64(table.Len())}
}

func (s *sheet) stored(entry int) bool { return entry < len(s.found) && s.found[entry] }

const (
	hashBits  = 31
	spareBits = groups.RankBits - hashBits
)

// groupHash is the hash of the group key of an entry that sort has ranked.
func groupHash(r groups.Ranked) int64 { return r.Rank() >> spareBits }

// hash returns a key's stored hash.
func (t *stateTable) hash(key []byte) int64 {
	if !t.distinct {
		return groups.Hash(key)
	}
	return groups.Hash(key[:t.groupKey.Decode(key, nil)])<<hashBits | groups.Hash(key)
}

// sort puts a sheet's entries in the order of the table's index.
func (t *stateTable) sort(s *sheet) {
	if len(s.order) < s.Len() {
		s.order = s.Sort(s.order, func(key []byte) int64 {
			if t.distinct {
				return t.hash(key) >> (hashBits - spareBits)
			}
			return t.hash(key) << spareBits
		})
	}
}

// probes asks for the rows of slices whose hashes are in ranges.
type probes struct {
	*rowSet
	rows int64 // about how many will come
}

func newProbes() *probes {
	return &probes{rowSet: newRowSet(intType, timeType, bigintType, bigintType)}
}

func (p *probes) one(tag int, slice, hash, rows int64) {
	p.add(value.Int(int64(tag)), stamp(slice), value.Int(hash), value.Int(hash))
	p.rows += rows
}

// share asks for the i-th of n equal ranges of the hashes below limit.
func (p *probes) share(tag int, slice, limit, i, n, rows int64) {
	width := limit/n + 1
	p.add(value.Int(int64(tag)), stamp(slice), value.Int(i*width), value.Int((i+1)*width-1))
	p.rows += rows/n + 1
}

// storedRow is a row that probes found. It lasts until the next.
type storedRow struct {
	tag    int
	id     value.Value
	slice  groups.Slice
	hash   int64
	key    []byte
	head   [][]byte      // the fields before the key
	values []value.Value // the Partials
}

func (t *stateTable) read(c *commit, statement string, p *probes, each func(*storedRow)) error {
	var row storedRow
	p.rows = 0
	return p.run(c.session, t.sql(statement), func(fields [][]byte) {
		row.tag, row.id = int(intType.Decode(fields[0]).Int()), pgwire.RowID.Decode(fields[1])
		t.parse(&row, fields[2:])
		row.slice, row.hash = groups.Slice{Start: unstamp(row.head[0]), FirstEnd: windows.Dawn}, bigintType.Decode(row.head[1]).Int()
		if t.hasFirstEnd() {
			row.slice.FirstEnd = unstamp(row.head[2])
		}
		each(&row)
	})
}

func (t *stateTable) hasFirstEnd() bool { return t.Columns[t.keysAt-1].Name == firstEndColumn.Name }

// parse fills in a row's head, key and values from the table's fields.
func (t *stateTable) parse(row *storedRow, fields [][]byte) {
	row.head = fields[:t.keysAt]
	row.values = decode(row.values, t.Keys, fields[t.keysAt:])
	row.key = t.codec.Append(row.key[:0], row.values)
	row.values = decode(row.values, t.Partials, fields[t.keysAt+len(t.Keys):])
}

// merger adds sheets to a table: it reads the rows that they change, adds those up
// in memory, writes them back in place, and copies in the rest.
type merger struct {
	*stateTable
	c      *commit
	sheets []*sheet
	// counted, if set, hears how many rows each touched entry had and has.
	counted func(s *sheet, entry int, before, after int64)

	probes           *probes
	updates, deletes *rowSet
	stored, state    aggregate.State
	row              []value.Value
	bystanders       int // entries that were only read
}

func (t *stateTable) merge(c *commit, sheets []*sheet, counted func(*sheet, int, int64, int64)) error {
	m := &merger{
		stateTable: t, c: c, sheets: sheets, counted: counted, probes: newProbes(), stored: t.layout.NewState(),
		updates: newRowSet(append([]pgwire.Type{pgwire.RowID}, typesOf(t.Partials)...)...), deletes: newRowSet(pgwire.RowID),
		row: make([]value.Value, len(t.Columns)+1),
	}
	for tag, s := range sheets {
		if s.rows > 0 {
			if err := m.ask(tag, s); err != nil {
				return err
			}
		}
	}
	if err := m.exchange(0); err != nil {
		return err
	}
	for _, s := range sheets {
		s.DropIndex()
	}
	return m.insert()
}

func (m *merger) ask(tag int, s *sheet) error {
	// The values of one group share a range of hashes, which can't be split evenly.
	// They are only looked at, so it needn't be.
	if s.whole && m.distinct && len(m.Partials) == 0 {
		m.probes.share(tag, s.part.Start, groups.Hashes<<hashBits, 0, 1, s.rows)
		return m.exchange(chunkRows)
	}
	if s.whole = s.whole && !m.distinct && m.bystanders < 10*chunkRows; s.whole {
		for i, n := int64(0), s.rows/chunkRows+1; i < n; i++ {
			m.probes.share(tag, s.part.Start, groups.Hashes, i, n, s.rows)
			if err := m.exchange(chunkRows / 2); err != nil {
				return err
			}
		}
		return nil
	}
	var key []byte
	m.sort(s)
	for i, r := range s.order {
		s.WarmAhead(s.order, i)
		key = s.Key(key[:0], r.Entry())
		m.probes.one(tag, s.part.Start, m.hash(key), 1)
		if err := m.exchange(chunkRows); err != nil {
			return err
		}
	}
	return nil
}

// exchange reads and rewrites the rows that were asked for, once they are enough.
func (m *merger) exchange(enough int64) error {
	if m.probes.rows < enough {
		return nil
	}
	if err := m.read(m.c, "read", m.probes, m.absorb); err != nil {
		return err
	}
	if len(m.Partials) == 0 {
		return nil
	}
	if err := m.updates.run(m.c.session, m.sql("update"), nil); err != nil {
		return err
	}
	return m.deletes.run(m.c.session, m.sql("delete"), nil)
}

func (m *merger) absorb(row *storedRow) {
	s := m.sheets[row.tag]
	if row.slice != s.part.Slice {
		return
	}
	entry := s.Lookup(row.key)
	if entry < 0 && !m.distinct {
		entry, m.bystanders = s.Find(row.key), m.bystanders+1
	}
	// Keys that share a hash ask for the same rows twice.
	if entry < 0 || s.stored(entry) {
		return
	}
	s.found = append(s.found, make([]bool, s.Len()-len(s.found))...)
	if s.found[entry] = true; len(m.Partials) == 0 {
		return
	}
	m.layout.Load(&m.stored, row.values)
	s.State(entry, &m.state)
	m.layout.Merge(&m.state, &m.stored)
	if entry >= s.touched {
		return
	}
	if m.counted != nil {
		m.counted(s, entry, m.stored.Rows(), m.state.Rows())
	}
	if m.state.Empty() {
		m.deletes.add(row.id)
		s.added--
		return
	}
	m.row[0] = row.id
	m.layout.Store(&m.state, m.row[1:])
	m.updates.add(m.row...)
}

// insert copies in the entries that weren't stored, in the index's order.
func (m *merger) insert() error {
	var (
		key   []byte
		tuple pgwire.Tuple
		rest  = m.sheets
		at    int
	)
	// seek moves to the next new entry, and reports whether there is one.
	seek := func() bool {
		for ; len(rest) > 0; rest, at = rest[1:], 0 {
			s := rest[0]
			for m.sort(s); at < len(s.order); at++ {
				s.WarmAhead(s.order, at)
				if s.State(s.order[at].Entry(), &m.state); !s.stored(s.order[at].Entry()) && !m.state.Empty() {
					return true
				}
			}
		}
		return false
	}
	for seek() {
		const copyRows = 10 * chunkRows
		left := copyRows
		err := m.c.copyFrom(m.relation, func() (_ pgwire.Tuple, err error) {
			if left--; left < 0 || !seek() {
				return nil, nil
			}
			s, entry := rest[0], rest[0].order[at].Entry()
			at, s.added, m.c.written = at+1, s.added+1, m.c.written+1
			key = s.Key(key[:0], entry)
			m.row[0], m.row[1], m.row[2] = stamp(s.part.Start), value.Int(m.hash(key)), stamp(s.part.FirstEnd)
			m.codec.Decode(key, m.row[m.keysAt:])
			m.layout.Store(&m.state, m.row[m.keysAt+len(m.Keys):])
			if m.counted != nil {
				m.counted(s, entry, 0, m.state.Rows())
			}
			tuple, err = pgwire.Encode(tuple[:0], m.types, m.row)
			return tuple, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
