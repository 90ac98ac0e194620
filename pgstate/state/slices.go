package state

import (
	"time"

	"pgweir/internal/operator"
	"pgweir/pgstate/db"
	"pgweir/windows"
)

// The index of slices is the table pgweir.slices, for all jobs and stages.

func (s *Store) querySlices(sql string, args ...any) (list []operator.Slice, err error) {
	var row operator.Slice
	err = s.scope.Tx.Query(sql, append([]any{s.scope.Job, s.stage.Number}, args...),
		[]any{(*db.WallTime)(&row.Start), (*db.WallTime)(&row.Reach.Start), (*db.WallTime)(&row.Reach.End), &row.Rows, &row.Values},
		func() { list = append(list, row) })
	return list, err
}

func walls(times []int64) []db.WallTime {
	converted := make([]db.WallTime, len(times))
	for i, t := range times {
		converted[i] = db.WallTime(t)
	}
	return converted
}

// FindSlices implements operator.Store.
func (s *Store) FindSlices(starts []int64) ([]operator.Slice, error) {
	return s.querySlices(findSlicesSQL, walls(starts))
}

// ListSlices implements operator.Store.
func (s *Store) ListSlices(spans windows.Spans, limit int) ([]operator.Slice, error) {
	starts, ends := db.SplitSpans(spans)
	return s.querySlices(listSlicesSQL, starts, ends, limit)
}

// ExpireSlices implements operator.Store.
func (s *Store) ExpireSlices(passed int64, untouched time.Duration, limit int) ([]operator.Slice, error) {
	return s.querySlices(expireSlicesSQL, db.WallTime(passed), untouched, limit)
}

// TouchSlices implements operator.Store.
func (s *Store) TouchSlices(changes []operator.Slice) {
	var (
		starts, reachStarts, reachEnds []db.WallTime
		rows, values                   []int64
		corrected                      []bool
	)
	for _, change := range changes {
		starts = append(starts, db.WallTime(change.Start))
		reachStarts = append(reachStarts, db.WallTime(change.Reach.Start))
		reachEnds = append(reachEnds, db.WallTime(change.Reach.End))
		rows = append(rows, change.Rows)
		values = append(values, change.Values)
		corrected = append(corrected, change.Corrected)
	}
	s.scope.Tx.Later(touchSlicesSQL, s.scope.Job, s.stage.Number, starts, reachStarts, reachEnds, rows, values, corrected)
}

// DropEmptySlices implements operator.Store.
func (s *Store) DropEmptySlices(starts []int64) {
	if len(starts) > 0 {
		s.scope.Tx.Later(dropEmptySlicesSQL, s.scope.Job, s.stage.Number, walls(starts))
	}
}

// DropSlices implements operator.Store.
func (s *Store) DropSlices(starts []int64) {
	s.scope.Tx.Later(dropSlicesSQL, s.scope.Job, s.stage.Number, walls(starts))
}

// FrequentStatements lists the statements that nearly every commit runs.
var FrequentStatements = []string{findSlicesSQL, touchSlicesSQL, listSlicesSQL}
