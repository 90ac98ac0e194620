package pgstate

import (
	"time"

	"pgweir/internal/operator"
	"pgweir/windows"
)

// The index of slices is the table pgweir.slices, for all jobs and stages.

func (s *stateStore) querySlices(sql string, args ...any) (list []operator.Slice, err error) {
	var row operator.Slice
	err = s.store.c.query(sql, append([]any{s.store.job.Name, s.stage.Number}, args...),
		[]any{(*wall)(&row.Start), (*wall)(&row.Reach.Start), (*wall)(&row.Reach.End), &row.Rows, &row.Values},
		func() { list = append(list, row) })
	return list, err
}

func walls(times []int64) []wall {
	converted := make([]wall, len(times))
	for i, t := range times {
		converted[i] = wall(t)
	}
	return converted
}

// FindSlices implements operator.Store.
func (s *stateStore) FindSlices(starts []int64) ([]operator.Slice, error) {
	return s.querySlices(fixed("find slices"), walls(starts))
}

// ListSlices implements operator.Store.
func (s *stateStore) ListSlices(spans windows.Spans, limit int) ([]operator.Slice, error) {
	starts, ends := bounds(spans)
	return s.querySlices(fixed("list slices"), starts, ends, limit)
}

// ExpireSlices implements operator.Store.
func (s *stateStore) ExpireSlices(passed int64, untouched time.Duration, limit int) ([]operator.Slice, error) {
	return s.querySlices(fixed("expire slices"), wall(passed), untouched, limit)
}

// TouchSlices implements operator.Store.
func (s *stateStore) TouchSlices(changes []operator.Slice) {
	var (
		starts, reachStarts, reachEnds []wall
		rows, values                   []int64
		corrected                      []bool
	)
	for _, change := range changes {
		starts = append(starts, wall(change.Start))
		reachStarts = append(reachStarts, wall(change.Reach.Start))
		reachEnds = append(reachEnds, wall(change.Reach.End))
		rows = append(rows, change.Rows)
		values = append(values, change.Values)
		corrected = append(corrected, change.Corrected)
	}
	s.store.c.later(fixed("touch slices"), s.store.job.Name, s.stage.Number, starts, reachStarts, reachEnds, rows, values, corrected)
}

// DropEmptySlices implements operator.Store.
func (s *stateStore) DropEmptySlices(starts []int64) {
	if len(starts) > 0 {
		s.store.c.later(fixed("drop empty slices"), s.store.job.Name, s.stage.Number, walls(starts))
	}
}

// DropSlices implements operator.Store.
func (s *stateStore) DropSlices(starts []int64) {
	s.store.c.later(fixed("drop slices"), s.store.job.Name, s.stage.Number, walls(starts))
}
