package kafkain

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"pgweir/internal/source"
)

const (
	maxLanes = 4
	// bufferBytes is the memory for fetched batches, however many partitions and
	// brokers there are. Only a single batch that exceeds its portion takes more.
	bufferBytes   = 12 << 20
	maxFetchBytes = 2 << 20
)

// Read delivers chunks until ctx ends or a lane fails. Each partition keeps to
// one lane, and each lane has a fetcher for each broker that it reads from. The
// partitions that are read in step have a lane of their own.
func (r *Reader) Read(ctx context.Context, from []source.Position, newLane func() source.Lane) error {
	ctx, cancel := r.whileOpen(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)

	var inStep, independent []*cursor
	for _, position := range from {
		c := newCursor(position, r.waits.newWaiter())
		defer c.wait.over(false)
		if position.InStep {
			inStep = append(inStep, c)
		} else {
			independent = append(independent, c)
		}
	}
	if len(inStep) > 1 {
		merged := newMerger(r, inStep, newLane())
		group.Go(func() error { return merged.run(ctx) })
	} else {
		independent = append(independent, inStep...)
	}

	lanes := make([]*lane, min(runtime.GOMAXPROCS(0), maxLanes, len(independent)))
	for i := range lanes {
		lanes[i] = makeLane(notingLandmarks(independent, newLane()), min(maxFetchBytes, bufferBytes/buffersPerLane/len(lanes)))
		group.Go(func() error { return lanes[i].run(ctx) })
	}
	for i, c := range independent {
		c.lane = lanes[i%len(lanes)]
	}
	routes := &router{
		reader: r, group: group, fetchers: map[route]*fetcher{},
		strays: independent, returned: make(chan *cursor, len(independent)),
	}
	group.Go(func() error { return routes.run(ctx) })
	return group.Wait()
}

// router hands each cursor to the fetcher for its leader, at first and whenever
// a fetcher gives it back. One that has no leader holds up no other.
type router struct {
	reader   *Reader
	group    *errgroup.Group
	fetchers map[route]*fetcher
	strays   []*cursor
	returned chan *cursor // has room for all
}

type route struct {
	lane    *lane
	address string
}

func (ro *router) run(ctx context.Context) error {
	for {
		var due <-chan time.Time
		if len(ro.strays) > 0 {
			first := slices.MinFunc(ro.strays, func(a, b *cursor) int { return a.retryAt.Compare(b.retryAt) })
			due = time.After(time.Until(first.retryAt))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case c := <-ro.returned:
			ro.strays = append(ro.strays, c)
		case <-due:
			if err := ro.place(ctx); err != nil {
				return err
			}
		}
	}
}

// place hands the strays that have a leader to its fetcher.
func (ro *router) place(ctx context.Context) error {
	if err := ro.reader.findLeaders(ctx, ro.strays); err != nil {
		return err
	}
	placed := map[route][]*cursor{}
	var left []*cursor
	for _, c := range ro.strays {
		if c.leader == "" {
			left = append(left, c)
		} else {
			to := route{c.lane, c.leader}
			placed[to] = append(placed[to], c)
		}
	}
	ro.strays = left
	for to, cursors := range placed {
		f := ro.fetchers[to]
		if f == nil {
			f = &fetcher{reader: ro.reader, route: to, inbox: make(chan []*cursor, cap(ro.returned)), returned: ro.returned}
			ro.fetchers[to] = f
			ro.group.Go(func() error { return f.run(ctx) })
		}
		f.inbox <- cursors
	}
	return nil
}

// findLeaders sets the cursors' leaders from one look at the metadata, and suspends
// those that have none. Its error ends reading.
func (r *Reader) findLeaders(ctx context.Context, cursors []*cursor) error {
	topics := map[string]bool{}
	for _, c := range cursors {
		topics[c.Topic] = true
	}
	cluster, unreachable := r.describe(ctx, slices.Collect(maps.Keys(topics)))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, c := range cursors {
		err := unreachable
		if err == nil {
			err = c.checkTopic(cluster)
		}
		if err == nil {
			c.leader, err = cluster.leader(c.Partition)
		}
		if isFatal(err) {
			return err
		}
		if err != nil {
			c.suspend(err)
		}
	}
	return nil
}
