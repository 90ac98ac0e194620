package table

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// pages stores entries by key, several to a row, since rows written are what storing costs.
//
// A page holds entries of one bucket. With one entry it is filed under that key's own hash, so
// that a large entry is read only for its own sake, and with more under the bucket's shared
// hash. The pages of a bucket that change together are merged, and take in its new keys. No
// other page is written for their sake.
type pages struct {
	*operator.Table
	env   *operator.Env
	codec *rowCodec
	// filled, if it isn't nil, has a bit set for every bucket that may have pages.
	filled []uint64

	added int64 // how many rows the table has gained since its owner last looked

	writer operator.Writer
	entry  entry  // the one at hand
	body   []byte // its encoding
	built  []byte // the entries that are to be written next
	page   []byte
	// replaced is the stored pages that built takes the place of.
	replaced []storedPage
}

type storedPage struct {
	id   operator.RowID
	hash int64
}

// maxPageBytes keeps a page below the size at which Postgres compresses a row.
const maxPageBytes = 1900

const (
	hashColumn = iota
	pageColumn
)

func newPages(env *operator.Env, codec *rowCodec, name, comment string) *pages {
	return &pages{env: env, codec: codec, Table: &operator.Table{
		Name: name, Comment: comment, Indexes: [][]int{{hashColumn}}, Mutable: 1,
		Columns: []operator.Column{
			operator.HashColumn,
			{Name: "pgweir_page", Type: value.BytesType, Comment: "Some neighbouring keys and their rows, packed."},
		},
	}}
}

// update has apply change the entry of each key in a queue, which it empties. Apply must not use the Store,
// and drain, which is called now and then and at the end, may.
func (p *pages) update(q *queue, apply func(*entry, *keyEdits), drain func() error) error {
	const bucketsAtOnce = budget.ChunkRows / 4
	defer q.release()
	pause := p.pauser(drain)
	for buckets := range q.chunks(bucketsAtOnce) {
		if err := p.updateStoredKeys(buckets, apply, pause); err != nil {
			return err
		}
		if err := p.addNewKeys(buckets, apply, pause); err != nil {
			return err
		}
	}
	return drain()
}

// updateStoredKeys applies the edits of the keys that have entries, and of new ones that can join those.
func (p *pages) updateStoredKeys(buckets []bucket, apply func(*entry, *keyEdits), pause func() error) error {
	var current *bucket
	var isSmall bool // its new keys can wait in memory for the next pause
	finish := func() {
		if isSmall {
			p.addRest(current, apply)
		}
		p.write()
	}
	scan, scanned := p.probe(buckets)
	err := p.env.Store.Scan(scan, func(row *operator.Row) {
		if b := scanned[row.Range]; b != current {
			finish()
			current = b
			b.warm()
			isSmall = b.editBytes() <= maxPageBytes
		}
		p.rewrite(row, func(key, body []byte) bool {
			edits := current.take(key)
			if edits != nil {
				p.load(row, key, body)
				apply(&p.entry, edits)
			}
			return edits != nil
		})
		if len(p.built) >= maxPageBytes {
			p.write()
		}
	}, pause)
	if err == nil {
		finish()
	}
	return err
}

func (p *pages) pauser(drain func() error) func() error {
	if p.writer == nil {
		p.writer = p.env.Store.NewWriter(p.Table)
	}
	return func() error {
		if err := p.writer.Flush(); err != nil {
			return err
		}
		return drain()
	}
}

// probe returns a scan of the pages that may hold some buckets' keys, and each range's bucket.
func (p *pages) probe(buckets []bucket) (*operator.Scan, []*bucket) {
	// A few entries can be as large as a few messages, which have been in memory together.
	const few = 64
	scan := &operator.Scan{Table: p.Table, Between: true, Unbounded: len(buckets) > few}
	var scanned []*bucket
	for i := range buckets {
		b := &buckets[i]
		if !p.mayBeFilled(b.shared) {
			continue
		}
		low := ownHash(b.shared, bits.TrailingZeros32(b.slots))
		high := ownHash(b.shared, bits.Len32(b.slots)-1)
		if low == b.shared+1 {
			low = b.shared
		} else {
			scan.Add(value.Int(b.shared), value.Int(b.shared))
			scanned = append(scanned, b)
		}
		scan.Add(value.Int(low), value.Int(high))
		scanned = append(scanned, b)
	}
	return scan, scanned
}

// addNewKeys applies the edits of the keys that no page has held.
func (p *pages) addNewKeys(buckets []bucket, apply func(*entry, *keyEdits), pause func() error) error {
	keys := 0
	for i := range buckets {
		buckets[i].warm()
		keys += p.addRest(&buckets[i], apply)
		p.write()
		if keys >= budget.ChunkRows || p.writer.Full() {
			keys = 0
			if err := pause(); err != nil {
				return err
			}
		}
	}
	return pause()
}

// addRest makes new entries of a bucket's edits that are left, and counts them.
func (p *pages) addRest(b *bucket, apply func(*entry, *keyEdits)) (keys int) {
	b.takeRest(func(edits *keyEdits) {
		p.entry.reset(edits.key)
		apply(&p.entry, edits)
		p.addEntry()
		keys++
	})
	return keys
}

// updateAll is update for every stored entry. Apply reports whether it has changed one.
func (p *pages) updateAll(apply func(*entry) bool, drain func() error) error {
	pause := p.pauser(drain)
	scan := &operator.Scan{Table: p.Table, Between: true, Unbounded: true}
	scan.Add(value.Int(0), value.Int(math.MaxInt64))
	err := p.env.Store.Scan(scan, func(row *operator.Row) {
		p.rewrite(row, func(key, body []byte) bool {
			p.load(row, key, body)
			return apply(&p.entry)
		})
		p.write()
	}, pause)
	if err != nil {
		return err
	}
	return pause()
}

// pageOf returns a stored page's layout and entries.
func pageOf(row *operator.Row) (layout []byte, entries reader) {
	text := row.Values[pageColumn].Text()
	entries = unsafe.Slice(unsafe.StringData(text), len(text))
	return entries.sized(), entries
}

// load decodes one of a page's entries, in today's layout.
func (p *pages) load(row *operator.Row, key, body []byte) {
	p.entry.decode(key, body)
	layout, _ := pageOf(row)
	if bytes.Equal(layout, p.codec.layout) {
		return
	}
	for i := range p.entry.versions {
		p.entry.versions[i].rows = p.codec.convert(p.entry.versions[i].rows, layout)
	}
	if p.entry.has(keyless) {
		p.entry.joinEqualVersions()
	}
}

// rewrite passes each of a page's entries to change, which returns true if it has left the
// entry, perhaps changed, in p.entry. If any entry differs, the next write replaces the page.
func (p *pages) rewrite(row *operator.Row, change func(key, body []byte) bool) {
	layout, entries := pageOf(row)
	outdated := !bytes.Equal(layout, p.codec.layout)
	differs := false
	start := len(p.built)
	for len(entries) > 0 {
		key := entries.sized()
		body := entries.sized()
		loaded := change(key, body)
		if outdated && !loaded {
			p.load(row, key, body)
		}
		if !loaded && !outdated {
			p.addBody(key, body)
			continue
		}
		p.addEntry()
		differs = differs || loaded && (!p.entry.worthKeeping() || !bytes.Equal(p.body, body))
	}
	if differs {
		p.replaced = append(p.replaced, storedPage{row.ID, row.Values[hashColumn].Int()})
	} else {
		p.built = p.built[:start]
	}
}

// addEntry adds p.entry to those that are to be written, if it is worth keeping.
func (p *pages) addEntry() {
	if p.entry.worthKeeping() {
		p.body = p.entry.appendBody(p.body[:0])
		p.addBody(p.entry.key, p.body)
	}
}

func (p *pages) addBody(key, body []byte) { p.built = appendSized(appendSized(p.built, key), body) }

// write queues the entries that have been added, in as few pages as hold them.
func (p *pages) write() {
	for rest := reader(p.built); len(rest) > 0; {
		hash := p.fillPage(&rest)
		page := value.Bytes(p.page)
		if i := slices.IndexFunc(p.replaced, func(old storedPage) bool { return old.hash == hash }); i >= 0 {
			p.writer.Update(p.replaced[i].id, []value.Value{page})
			p.replaced = slices.Delete(p.replaced, i, i+1)
		} else {
			p.writer.Insert([]value.Value{value.Int(hash), page})
			p.markFilled(hash)
			p.added++
		}
	}
	for _, old := range p.replaced {
		p.writer.Delete(old.id)
		p.added--
	}
	p.replaced = p.replaced[:0]
	p.built = p.built[:0]
}

// fillPage makes p.page of the first entries, and returns the hash to file it under.
func (p *pages) fillPage(entries *reader) (hash int64) {
	p.page = appendSized(p.page[:0], p.codec.layout)
	for count := 0; len(*entries) > 0; count++ {
		rest := *entries
		key := rest.sized()
		rest.sized()
		size := len(*entries) - len(rest)
		switch {
		case count == 0:
			shared, slot := locate(key)
			hash = ownHash(shared, slot)
		case len(p.page)+size > maxPageBytes:
			return hash
		default:
			hash &^= hashesInBucket - 1
		}
		p.page = append(p.page, entries.take(size)...)
	}
	return hash
}

// filledBits is the size of pages.filled. It spares most probes of a snapshot's first millions of keys.
const filledBits = 1 << 24

// noteIfEmpty starts keeping track of the buckets that have pages, if none has any yet. That
// holds until the commit ends, when forgetFilled must be called.
func (p *pages) noteIfEmpty() error {
	scan := &operator.Scan{Table: p.Table, Between: true, Limit: 1}
	scan.Add(value.Int(0), value.Int(math.MaxInt64))
	empty := true
	err := p.env.Store.Scan(scan, func(*operator.Row) { empty = false }, nil)
	if empty && err == nil {
		p.filled = make([]uint64, filledBits/64)
	}
	return err
}

func (p *pages) forgetFilled() { p.filled = nil }

func (p *pages) markFilled(hash int64) {
	if p.filled != nil {
		bit := hash / hashesInBucket % filledBits
		p.filled[bit/64] |= 1 << (bit % 64)
	}
}

func (p *pages) mayBeFilled(hash int64) bool {
	bit := hash / hashesInBucket % filledBits
	return p.filled == nil || p.filled[bit/64]&(1<<(bit%64)) != 0
}
