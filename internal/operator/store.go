package operator

import (
	"time"

	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Store is one stage's state, as its transaction sees it. Package pgstate keeps it in
// Postgres, and package memstore in memory, for tests.
type Store interface {
	// Scan calls each for the rows of a scan's ranges: range by range, and within one in
	// the order of the index. The row lasts for the call, and each must not use the Store,
	// apart from queueing rows in a Writer.
	//
	// Whenever a chunk's worth of rows has been delivered and more remain, Scan calls
	// pause, which may use the Store. The scan doesn't find what pause inserts, and may
	// leave out a row that pause has updated or deleted. An error from pause ends the scan.
	// It may be nil if each keeps nothing. A scan without ranges costs nothing.
	Scan(scan *Scan, each func(*Row), pause func() error) error

	// Delete removes at most limit of the rows of a scan's ranges, and counts them.
	Delete(scan *Scan, limit int) (int, error)

	// NewWriter returns an empty queue of writes to a table.
	NewWriter(table *Table) Writer

	// FindSlices returns those of the slices with some starts that the index has.
	FindSlices(starts []int64) ([]Slice, error)
	// ListSlices returns, in order, the first slices that start within the spans and have
	// not expired.
	ListSlices(spans windows.Spans, limit int) ([]Slice, error)
	// TouchSlices adds to the counts of slices, widens their reach towards the past, and
	// marks them as in use.
	TouchSlices(changes []Slice)
	// DropEmptySlices forgets those of some slices that have no rows left.
	DropEmptySlices(starts []int64)
	// ExpireSlices marks and returns the first slices whose reach ends by passed, and near
	// which nothing has been touched for some time or waits as a refused row.
	ExpireSlices(passed int64, untouched time.Duration, limit int) ([]Slice, error)
	// DropSlices forgets slices whose rows have been deleted.
	DropSlices(starts []int64)
}

// Slice is an entry in a stage's index of its state by time. Retention works from the
// index, and so does status.
type Slice struct {
	Start     int64
	Reach     windows.Span // the times that share a window with the slice
	Rows      int64        // in the stage's first table
	Values    int64        // in its other tables
	Corrected bool         // a change came after a window that holds it was published
}

// Scan asks for ranges of one of a table's indexes.
type Scan struct {
	Table *Table
	Index int
	// A range gives the values of the index's first Equal columns and then, with Between,
	// the lowest and the highest value of the next.
	Equal   int
	Between bool
	// Limit is the most rows to take from each range; 0 for all.
	Limit int
	// Descending reverses the order within each range.
	Descending bool
	// Unbounded must be set if the rows may be more than a few chunks. It costs a round trip.
	Unbounded bool

	Bounds []value.Value // the ranges' values, end to end; their text must last until the scan ends
}

// Add appends a range.
func (s *Scan) Add(bounds ...value.Value) { s.Bounds = append(s.Bounds, bounds...) }

// Reset removes all ranges.
func (s *Scan) Reset() { s.Bounds = s.Bounds[:0] }

// Width is how many values a range has.
func (s *Scan) Width() int {
	if s.Between {
		return s.Equal + 2
	}
	return s.Equal
}

// Ranges is how many ranges the scan has.
func (s *Scan) Ranges() int { return len(s.Bounds) / s.Width() }

// Row is a stored row.
type Row struct {
	Range  int // the number of the range that found it, from 0
	ID     RowID
	Values []value.Value
}

// RowID locates a stored row until it is updated or deleted, or the transaction ends.
type RowID int64

// Writer queues writes to one table. It copies what it is given, and only Flush uses the
// Store. Write a row at most once between two flushes.
type Writer interface {
	Insert(row []value.Value)
	// Update sets a row's Mutable columns.
	Update(id RowID, mutable []value.Value)
	Delete(id RowID)
	// Full reports whether a chunk's worth is queued.
	Full() bool
	Flush() error
}
