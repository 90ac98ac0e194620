package ordered

import (
	"math"

	"pgweir/internal/budget"
)

const (
	mostKeysAtOnce = 4096
	// pagesAtOnce is how many pages a replay reads when it needs one that wasn't fetched for it.
	pagesAtOnce = 16
	// trailPages is how many pages of history are fetched for each key whose machine needs any.
	trailPages = 4
)

// keyPages is a key's changes, with the pages that applying the first of them is likely to need.
type keyPages struct {
	*keyChanges
	previous *page   // the last that ends before the first change; nil if there is none
	ahead    []*page // those that follow it
	hasMore  bool    // further pages may follow those
	trail    []*page // the first that the previous page needs, and that are before it
}

// fetcher reads the pages of many keys in a few scans, and drops the last keys if memory fills.
type fetcher struct {
	table *pageTable
	batch []keyPages
	bytes int
}

// fetch reads pages for some keys, or for as many of the first as fit in memory.
func (o *Operator) fetch(keys []*keyChanges) ([]keyPages, error) {
	f := &fetcher{table: o.pages, batch: make([]keyPages, len(keys))}
	for i, key := range keys {
		f.batch[i].keyChanges = key
	}
	for _, step := range []func() error{f.fetchLast, f.fetchAroundLate, f.fetchTrails} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if len(f.batch) < len(keys) {
		o.keysAtOnce = len(f.batch)
	} else if f.bytes < budget.Working/4 {
		o.keysAtOnce = min(2*o.keysAtOnce, mostKeysAtOnce)
	}
	return f.batch, nil
}

// run gives each of a scan's pages to its key, until the scan has taken its share of memory.
func (f *fetcher) run(scan *pageScan, each func(key *keyPages, p *page)) error {
	const share = budget.Working / 2
	bytes := 0
	return scan.run(func(i int, p *page) {
		if bytes > share && i > 0 && i < len(f.batch) {
			clear(f.batch[i:])
			f.batch = f.batch[:i]
		}
		if i < len(f.batch) {
			bytes += p.bytes
			f.bytes += p.bytes
			each(&f.batch[i], p)
		}
	})
}

// fetchLast reads each key's last page, which is all that rows in order need.
func (f *fetcher) fetchLast() error {
	scan := f.table.last()
	for i, key := range f.batch {
		scan.add(i, key.key, math.MinInt64, math.MaxInt64)
	}
	return f.run(scan, func(key *keyPages, p *page) {
		switch first := key.changes[0].Position; {
		case p.last < first:
			key.previous = p
		case p.first <= first:
			key.ahead = []*page{p}
		default:
			key.hasMore = true
		}
	})
}

// fetchAroundLate reads the pages on both sides of each key's first change, if that isn't after them all.
func (f *fetcher) fetchAroundLate() error {
	const fewest, mostInAll = 2, 512
	before, after := f.table.last(), f.table.first(fewest)
	mostChanges := 0
	for i, key := range f.batch {
		first := key.changes[0].Position
		if (key.hasMore || key.ahead != nil) && first > math.MinInt64 {
			before.add(i, key.key, math.MinInt64, first-1)
		}
		if key.hasMore {
			after.add(i, key.key, first, math.MaxInt64)
			mostChanges = max(mostChanges, len(key.changes))
		}
	}
	if min(mostChanges, mostInAll/max(len(after.owners), 1)) >= pagesAtOnce {
		after.Limit = pagesAtOnce
	}
	if err := f.run(before, func(key *keyPages, p *page) { key.previous = p }); err != nil {
		return err
	}
	return f.run(after, func(key *keyPages, p *page) {
		key.ahead = append(key.ahead, p)
		key.hasMore = len(key.ahead) == after.Limit
	})
}

func (f *fetcher) fetchTrails() error {
	scan := f.table.first(trailPages)
	for i, key := range f.batch {
		if p := key.previous; p != nil && p.needs.From < p.first {
			scan.add(i, key.key, p.needs.From, p.first-1)
		}
	}
	return f.run(scan, func(key *keyPages, p *page) { key.trail = append(key.trail, p) })
}
