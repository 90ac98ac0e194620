package keep

import (
	"cmp"
	"math"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// writer changes both tables, and counts what they gain.
type writer struct {
	*keep
	rowQueue, pageQueue   operator.Writer
	addedRows, addedPages int64
	err                   error // the first failure to pack a page
}

func (k *keep) newWriter() *writer {
	return &writer{keep: k, rowQueue: k.Store.NewWriter(k.table), pageQueue: k.Store.NewWriter(k.pages.Table)}
}

func (w *writer) flush() error {
	if err := cmp.Or(w.err, w.rowQueue.Flush()); err != nil {
		return err
	}
	return w.pageQueue.Flush()
}

func (w *writer) pause() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.Out.Pause()
}

func (w *writer) finish() error {
	w.count(w.addedRows, w.addedPages)
	return w.flush()
}

func (w *writer) takeBack(row []value.Value) {
	if !w.hasExpired(row) {
		w.emit(-1, row)
	}
}

// withdrawRows takes back the single rows of some origins.
func (w *writer) withdrawRows(origins []originID) error {
	// One origin may have any number of rows, but seldom has more than a few.
	scan := &operator.Scan{Table: w.table, Index: byOrigin, Equal: len(operator.OriginColumns), Unbounded: true}
	for _, origin := range origins {
		scan.Add(value.Int(int64(origin.stage)), operator.Timestamp(origin.End), value.Int(origin.hash), operator.Timestamp(origin.Start))
	}
	return w.Store.Scan(scan, func(row *operator.Row) {
		w.rowQueue.Delete(row.ID)
		w.addedRows--
		w.takeBack(row.Values)
	}, w.pause)
}

// withdrawPacked takes back the packed rows of a buffer's withdrawn origins, and writes their pages anew.
func (w *writer) withdrawPacked(b *buffer) error {
	scan := w.pages.scanOrigins(b.withdrawn)
	// A scan pauses by the bytes that it has read, and rows take far more room once unpacked.
	const pagesAtOnce = 256
	for bounds := range slices.Chunk(scan.Bounds, pagesAtOnce*scan.Width()) {
		scan.Bounds = bounds
		if err := w.Store.Scan(scan, func(page *operator.Row) { w.thin(page, b) }, w.pause); err != nil {
			return err
		}
		if err := w.pause(); err != nil {
			return err
		}
	}
	return nil
}

// thin takes a buffer's withdrawn origins out of a page.
func (w *writer) thin(page *operator.Row, b *buffer) {
	rows := w.pages.unpack(page.Values)
	left := rows[:0]
	for _, row := range rows {
		if b.byOrigin[idOfRow(row)].withdrawn {
			w.takeBack(row)
		} else {
			left = append(left, row)
		}
	}
	if len(left) == len(rows) {
		return
	}
	w.pageQueue.Delete(page.ID)
	w.addedPages--
	if len(left) > 0 {
		w.insertPage(left)
	}
}

func (w *writer) insertRows(rows [][]value.Value) {
	for _, row := range rows {
		w.rowQueue.Insert(row)
	}
	w.addedRows += int64(len(rows))
}

func (w *writer) insertPage(rows [][]value.Value) {
	page, err := w.pages.pack(rows)
	if err != nil {
		w.err = cmp.Or(w.err, err)
		return
	}
	w.pageQueue.Insert(page)
	w.addedPages++
}

// insert stores new rows, in pages where it can. It reorders them.
func (w *writer) insert(rows [][]value.Value) error {
	slices.SortFunc(rows, compareOrigins)
	var large [][][]value.Value // the rows of each window that has many
	scan := w.pages.newScan()
	scan.Descending = true
	for window := range operator.Runs(rows, sameWindow) {
		origin := idOfRow(window[0])
		if len(window) < minWindowRows || !origin.mayBePacked() {
			w.insertRows(window)
			continue
		}
		large = append(large, window)
		addRange(scan, origin, origin.hash, math.MaxInt64)
	}
	// Only the rows after a window's last page can start another.
	err := w.Store.Scan(scan, func(last *operator.Row) {
		window := large[last.Range]
		covered := countUpTo(window, last.Values[hashAt].Int())
		w.insertRows(window[:covered])
		large[last.Range] = window[covered:]
	}, nil)
	if err != nil {
		return err
	}
	for _, window := range large {
		w.packWindow(window)
	}
	return nil
}

// packWindow stores a window's sorted rows, whose hashes are above those of its pages.
func (w *writer) packWindow(rows [][]value.Value) {
	for len(rows) > 0 {
		count := w.pages.fitting(rows)
		if count >= minPageRows {
			w.insertPage(rows[:count])
		} else {
			count = countUpTo(rows, rows[0][hashAt].Int())
			w.insertRows(rows[:count])
		}
		rows = rows[count:]
	}
}

// countUpTo counts those of a window's sorted rows whose hash is not above some other.
func countUpTo(rows [][]value.Value, hash int64) (count int) {
	for count < len(rows) && rows[count][hashAt].Int() <= hash {
		count++
	}
	return count
}

// compareOrigins orders single rows as pages are filed.
func compareOrigins(a, b []value.Value) int {
	for _, column := range pageOrder {
		if x, y := a[column].Int(), b[column].Int(); x != y {
			return cmp.Compare(x, y)
		}
	}
	return 0
}

func sameWindow(a, b []value.Value) bool {
	return a[endAt].Int() == b[endAt].Int() && a[startAt].Int() == b[startAt].Int() && a[stageAt].Int() == b[stageAt].Int()
}
