package join

import (
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/windows"
)

// Feeding returns the times of the rows that are in the spans, or can match one that is.
func (j *join) Feeding(spans []windows.Span) (feeding []windows.Span, _ error) {
	if j.times == nil {
		return nil, nil
	}
	for _, span := range spans {
		feeding = append(feeding, j.times.widen(span))
	}
	return feeding, nil
}

// Expire deletes the slices that are past use, or in a regular join the keys that have outlived a TTL.
// A slice reaches as far as its rows' partners, so a row that would meet only some of its own is late.
func (j *join) Expire(horizon operator.Horizon) (operator.Expiry, error) {
	if j.times == nil {
		return j.expireKeys(horizon)
	}
	return j.ExpireSlicesOf(j.times.slices.Size, horizon, func(held windows.Spans) (more bool, _ error) {
		for _, s := range j.sides {
			left, err := operator.DeleteTimes(j.Store, s.pages.Table, byPlace, held, horizon.Limit)
			if err != nil {
				return false, err
			}
			more = more || left
		}
		return more, nil
	})
}

func (j *join) expireKeys(horizon operator.Horizon) (all operator.Expiry, _ error) {
	for _, s := range j.sides {
		if s.lifetimes == nil {
			continue
		}
		expiry, err := s.lifetimes.Expire(horizon, func(addresses []int64) error { return j.dropKeys(s, addresses) })
		if err != nil {
			return all, err
		}
		all.More = all.More || expiry.More
	}
	j.index.write()
	return all, nil
}

// dropKeys deletes all of a side's rows with some addresses. A side with a TTL has no shared pages.
func (j *join) dropKeys(s *side, addresses []int64) error {
	for some := range slices.Chunk(addresses, budget.ChunkRows) {
		scan := s.pages.newRangeScan()
		for _, address := range some {
			s.pages.addRange(scan, windows.MinTime, address, address)
		}
		for more := true; more; {
			deleted, err := j.Store.Delete(scan, budget.ChunkRows)
			if err != nil {
				return err
			}
			j.countPages(s.number, windows.MinTime, -int64(deleted))
			more = deleted == budget.ChunkRows
		}
	}
	return nil
}
