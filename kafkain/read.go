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

	var inStep, independent []*partitionState
	for _, position := range from {
		state := newPartitionState(position, r.waits.newWaiter())
		defer state.wait.finish(false)
		if position.InStep {
			inStep = append(inStep, state)
		} else {
			independent = append(independent, state)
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
	for i, state := range independent {
		state.lane = lanes[i%len(lanes)]
	}
	routing := &router{
		reader: r, group: group, fetchers: map[route]*fetcher{},
		unrouted: independent, returned: make(chan *partitionState, len(independent)),
	}
	group.Go(func() error { return routing.run(ctx) })
	return group.Wait()
}

// router hands each partition to the fetcher for its leader, at first and whenever
// a fetcher gives it back. One that has no leader holds up no other.
type router struct {
	reader   *Reader
	group    *errgroup.Group
	fetchers map[route]*fetcher
	unrouted []*partitionState
	returned chan *partitionState // has room for all
}

type route struct {
	lane    *lane
	address string
}

func (ro *router) run(ctx context.Context) error {
	for {
		var due <-chan time.Time
		if len(ro.unrouted) > 0 {
			first := slices.MinFunc(ro.unrouted, func(a, b *partitionState) int { return a.retryAt.Compare(b.retryAt) })
			due = time.After(time.Until(first.retryAt))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case state := <-ro.returned:
			ro.unrouted = append(ro.unrouted, state)
		case <-due:
			if err := ro.route(ctx); err != nil {
				return err
			}
		}
	}
}

// route hands the unrouted partitions that have a leader to its fetcher.
func (ro *router) route(ctx context.Context) error {
	if err := ro.reader.findLeaders(ctx, ro.unrouted); err != nil {
		return err
	}
	placed := map[route][]*partitionState{}
	var left []*partitionState
	for _, state := range ro.unrouted {
		if state.leader == "" {
			left = append(left, state)
		} else {
			to := route{state.lane, state.leader}
			placed[to] = append(placed[to], state)
		}
	}
	ro.unrouted = left
	for to, states := range placed {
		f := ro.fetchers[to]
		if f == nil {
			f = &fetcher{reader: ro.reader, route: to, inbox: make(chan []*partitionState, cap(ro.returned)), returned: ro.returned}
			ro.fetchers[to] = f
			ro.group.Go(func() error { return f.run(ctx) })
		}
		f.inbox <- states
	}
	return nil
}

// findLeaders sets the partitions' leaders from one look at the metadata, and suspends
// those that have none. Its error ends reading.
func (r *Reader) findLeaders(ctx context.Context, states []*partitionState) error {
	topics := map[string]bool{}
	for _, state := range states {
		topics[state.Topic] = true
	}
	cluster, unreachable := r.describe(ctx, slices.Collect(maps.Keys(topics)))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, state := range states {
		err := unreachable
		if err == nil {
			err = state.checkTopic(cluster)
		}
		if err == nil {
			state.leader, err = cluster.leader(state.Partition)
		}
		if isFatal(err) {
			return err
		}
		if err != nil {
			state.suspend(err)
		}
	}
	return nil
}
