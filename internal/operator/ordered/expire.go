package ordered

import (
	"math"
	"strings"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Retention works by key. Each page names a slice of time, and when that expires its key is
// reviewed: the last page before the expired time stays, with the pages that it needs, and the
// earlier ones go. If no further row would depend on that page either, all go.

// countPages files all pages under one slice that never expires, for status to count.
func (r *replay) countPages(added int64) { r.slices.Add(pageCount(added)) }

func pageCount(added int64) operator.Slice {
	return operator.Slice{Start: windows.MinTime, Reach: windows.Span{Start: windows.MinTime, End: windows.MaxTime}, Rows: added}
}

// scheduleReview returns the review time of the page that is being written, and touches its slice.
// Within the slice the time goes by the key's hash, so that reviews can be read a few at a time.
func (r *replay) scheduleReview(last int64) value.Value {
	if !r.hasTime() {
		return value.Null
	}
	if r.needs.Until <= value.MaxTimestamp {
		last = r.needs.Until
	}
	start := operator.SliceOfRow(r.timeOf(last))
	r.slices.Add(operator.Slice{Start: start, Reach: windows.Span{Start: start, End: start + operator.RowSlice}})
	return value.Int(start*value.Millisecond + groups.Hash([]byte(r.key.key))%(operator.RowSlice*value.Millisecond))
}

// purge is how far the reviews of some expired slices have come. Losing it only repeats work.
type purge struct {
	firstSlice int64
	resumeAt   int64 // a review time
	isUnderWay bool
}

// Expire implements operator.Operator. A row can change all results after it, so the times
// before an expired slice expire with it.
func (o *Operator) Expire(horizon operator.Horizon) (operator.Expiry, error) {
	expiry, err := o.ExpireSlices(horizon, func(held windows.Spans) (bool, error) { return o.reviewSlices(held, horizon.Limit) })
	if len(expiry.Times) > 0 {
		expiry.Times = []windows.Span{upToEndOf(expiry.Times)}
	}
	if o.program.EmitsEarlierRows {
		expiry.Ends = nil
	}
	return expiry, err
}

// reviewSlices reviews some of the keys that are filed under expired slices, and reports whether any are left.
func (o *Operator) reviewSlices(held windows.Spans, limit int) (more bool, err error) {
	if !o.purge.isUnderWay || o.purge.firstSlice != held[0].Start {
		o.purge = purge{firstSlice: held[0].Start, resumeAt: held[0].Start * value.Millisecond, isUnderWay: true}
	}
	end := held[len(held)-1].End
	scan := &operator.Scan{Table: o.pages.Table, Index: byReview, Between: true, Limit: min(limit, mostKeysAtOnce)}
	scan.Add(value.Int(o.purge.resumeAt), value.Int(end*value.Millisecond-1))
	var (
		keys       []string
		isListed   = map[string]bool{}
		found      int
		lastReview int64
	)
	err = o.Store.Scan(scan, func(row *operator.Row) {
		found++
		lastReview = row.Values[pageReviewAt].Int()
		if key := strings.Clone(row.Values[pageKeyAt].Text()); !isListed[key] {
			isListed[key] = true
			keys = append(keys, key)
		}
	}, nil)
	if err != nil {
		return false, err
	}
	if more, err := o.reviewKeys(keys, o.positionAt(end), limit); err != nil || more {
		return more, err
	}
	o.purge.resumeAt = max(lastReview, o.purge.resumeAt+1)
	o.purge.isUnderWay = found == scan.Limit
	return o.purge.isUnderWay, nil
}

// reviewKeys deletes up to limit of the keys' pages that no row from a position on can need. It
// reports whether more may be left.
func (o *Operator) reviewKeys(keys []string, firstLive int64, limit int) (more bool, err error) {
	expired, live := o.pages.last(), o.pages.first(1)
	for i, key := range keys {
		expired.add(i, key, math.MinInt64, firstLive-1)
		live.add(i, key, firstLive, math.MaxInt64)
	}
	hasLivePage := make([]bool, len(keys))
	if err := live.run(func(i int, _ *page) { hasLivePage[i] = true }); err != nil {
		return false, err
	}
	var (
		needless  = o.pages.first(0)
		forgotten []operator.RowID // the last pages of keys that are to go altogether
	)
	err = expired.run(func(i int, p *page) {
		firstKept := min(p.needs.From, p.last)
		if !hasLivePage[i] && p.needs.Until < firstLive {
			firstKept = p.last
			forgotten = append(forgotten, p.id)
		}
		needless.add(i, keys[i], math.MinInt64, firstKept-1)
	})
	if err != nil {
		return false, err
	}
	deleted, err := o.Store.Delete(&needless.Scan, limit)
	if err != nil {
		return false, err
	}
	more = deleted == limit
	writer := o.Store.NewWriter(o.pages.Table)
	if !more {
		for _, id := range forgotten {
			writer.Delete(id)
		}
		deleted += len(forgotten)
	}
	if deleted > 0 {
		o.Store.TouchSlices([]operator.Slice{pageCount(-int64(deleted))})
	}
	return more, writer.Flush()
}
