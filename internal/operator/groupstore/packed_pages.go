package groupstore

import (
	"bytes"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// A page is written whole, so its size follows how many values a commit brings it: a backlog makes
// large pages, and a job that adds a value here and there keeps small ones.
const (
	valuesForAChange = 4
	smallPage        = 16
	largePage        = 128
	// pageBytes keeps a row under the size at which Postgres compresses it.
	pageBytes = 1700
)

// foundPage is a page of a group, and the values that have arrived for it.
type foundPage struct {
	*arrivals
	arriving    []groups.Ranked
	first, last int64 // it covers these ranks, and any lower ones that no earlier page does

	id     operator.RowID
	arrays []value.Value // nil if the page is new
}

// pageValue is a value of a packedSet.
type pageValue struct {
	rank    int64
	encoded []byte
	marks   marks
}

// pageWriter adds values to pages, and counts them in their groups.
type pageWriter struct {
	*packedSet
	writer operator.Writer
	packer *operator.Packer

	// The page that is being rewritten.
	page   *foundPage
	group  aggregate.State
	stored []pageValue
	text   []byte // what stored points into

	// The page that is being filled.
	first    int64
	lastRank int64         // of its last value
	cells    []value.Value // for each value, its element of each array
	bytes    int
	cellText []byte // what cells point into

	entry         aggregate.State
	key, groupKey []byte
	decoded, row  []value.Value
}

func (s *packedSet) newPageWriter() *pageWriter {
	return &pageWriter{
		packedSet: s, writer: s.store.NewWriter(s.Table), packer: operator.NewPacker(s.Columns[s.arraysAt():]),
		decoded: make([]value.Value, len(s.args)), row: make([]value.Value, len(s.Columns)),
	}
}

// width is the number of a page's arrays.
func (w *pageWriter) width() int { return len(w.args) + len(w.filters) }

// begin stores the waiting values of a group that has no page for any of them. The page's
// bounds are not taken from its values, of which they would keep a trace after forget.
func (w *pageWriter) begin(group *arrivals) error {
	return w.rewrite(&foundPage{arrivals: group, arriving: group.waiting, first: maxRank, last: maxRank})
}

// rewrite replaces a page with one or more that have its arriving values too, if any is news.
func (w *pageWriter) rewrite(page *foundPage) error {
	w.page = page
	page.part.Groups.State(page.group, &w.group)
	w.unpack()
	changed, fresh := w.markStored()
	if changed+fresh == 0 {
		return nil
	}
	if page.arrays != nil {
		w.writer.Delete(page.id)
		page.part.addedPages--
	}
	capacity := min(max(valuesForAChange*(changed+fresh), smallPage), largePage)
	total := len(w.stored) + fresh
	pages := (total + capacity - 1) / capacity
	return w.writeMerged((total + pages - 1) / pages)
}

// unpack reads the page's values into stored.
func (w *pageWriter) unpack() {
	w.stored = w.stored[:0]
	w.text = w.text[:0]
	if w.page.arrays == nil {
		return
	}
	for cells := w.packer.Unpack(w.page.arrays); len(cells) > 0; cells = cells[w.width():] {
		start := len(w.text)
		w.text = w.valueCodec.Append(w.text, cells)
		v := pageValue{rank: w.rank(w.text[start:]), encoded: w.text[start:], marks: present}
		for i := range w.filters {
			if cells[len(w.args)+i].Bool() {
				v.marks |= filterMark(i)
			}
		}
		w.stored = append(w.stored, v)
	}
}

// arrived returns the value at a place among the page's arriving ones. It lasts until the next.
func (w *pageWriter) arrived(place int) pageValue {
	ranked, table := w.page.arriving[place], w.page.table
	table.State(ranked.Entry(), &w.entry)
	w.key = table.Key(w.key[:0], ranked.Entry())
	_, encoded := splitPackedKey(w.key)
	return pageValue{rank: ranked.Rank(), encoded: encoded, marks: marks(w.entry.Rows())}
}

// markStored places the arriving values that the page has already. It counts those of them that
// have gained a mark, and the others.
func (w *pageWriter) markStored() (changed, fresh int) {
	rest := w.stored
	for place, ranked := range w.page.arriving {
		if len(rest) > 0 {
			w.page.table.WarmAhead(w.page.arriving, place)
		}
		for len(rest) > 0 && rest[0].rank < ranked.Rank() {
			rest = rest[1:]
		}
		known, gained := w.findStored(rest, place)
		if known == nil {
			fresh++
			continue
		}
		w.page.arriving[place] = placed
		if gained != 0 {
			known.marks |= gained
			w.valueCodec.Decode(known.encoded, w.decoded)
			w.count(&w.group, w.decoded[0], gained)
			changed++
		}
	}
	return changed, fresh
}

// findStored looks for an arriving value among the first of some stored ones, which have its rank.
// It also returns the marks that only the arriving one has.
func (w *pageWriter) findStored(stored []pageValue, place int) (known *pageValue, gained marks) {
	for i := 0; i < len(stored) && stored[i].rank == w.page.arriving[place].Rank(); i++ {
		if v := w.arrived(place); bytes.Equal(v.encoded, stored[i].encoded) {
			return &stored[i], v.marks &^ stored[i].marks
		}
	}
	return nil, 0
}

// writeMerged writes the stored values and the fresh ones, in pages of about some size.
func (w *pageWriter) writeMerged(size int) error {
	w.first = w.page.first
	stored, arriving := w.stored, w.page.arriving
	for place := 0; place < len(arriving) || len(stored) > 0; {
		if place < len(arriving) && arriving[place] == placed {
			place++
			continue
		}
		var next pageValue
		isFresh := len(stored) == 0 || place < len(arriving) && arriving[place].Rank() < stored[0].rank
		if isFresh {
			if len(w.stored) == 0 { // or markStored has
				w.page.table.WarmAhead(arriving, place)
			}
			next = w.arrived(place)
			arriving[place] = placed
			place++
		} else {
			next = stored[0]
			stored = stored[1:]
		}
		isFull := len(w.cells) >= size*w.width() || w.bytes >= pageBytes
		if isFull && next.rank > w.lastRank {
			if err := w.finishPage((w.lastRank + next.rank) / 2); err != nil {
				return err
			}
		}
		first := w.add(next)
		if isFresh {
			w.count(&w.group, first, next.marks)
		}
	}
	return w.finishPage(w.page.last)
}

// add puts a value in the page that is being filled, and returns its first argument.
func (w *pageWriter) add(v pageValue) value.Value {
	const elementBytes = 8 // at least
	w.lastRank = v.rank
	w.bytes += max(elementBytes, len(v.encoded)) + len(w.filters)
	start := len(w.cellText)
	w.cellText = append(w.cellText, v.encoded...)
	w.valueCodec.Decode(w.cellText[start:], w.decoded)
	w.cells = append(w.cells, w.decoded...)
	for i := range w.filters {
		w.cells = append(w.cells, value.Bool(v.marks&filterMark(i) != 0))
	}
	return w.decoded[0]
}

// finishPage inserts the page that is being filled, which covers the ranks up to last.
func (w *pageWriter) finishPage(last int64) error {
	page, width := w.page, w.width()
	w.row[scopeAt] = operator.Timestamp(page.part.Groups.Scope.ID)
	w.row[hashAt] = value.Int(page.hash)
	w.row[lastRankAt] = value.Int(last)
	w.row[firstRankAt] = value.Int(w.first)
	w.groupKey = page.part.Groups.Key(w.groupKey[:0], page.group)
	w.groupCodec.Decode(w.groupKey, w.row[pageKeysAt:])
	row, err := w.packer.Pack(w.row[:w.arraysAt()], len(w.cells)/width, func(row, column int) value.Value { return w.cells[row*width+column] })
	if err != nil {
		return err
	}
	w.writer.Insert(row)
	page.part.addedPages++
	w.first = last + 1
	w.cells = w.cells[:0]
	w.bytes = 0
	w.cellText = w.cellText[:0]
	if w.writer.Full() {
		return w.writer.Flush()
	}
	return nil
}
