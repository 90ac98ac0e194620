package kafkain

import (
	"context"
	"fmt"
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
	// brokers there are. Only a single batch that exceeds its share takes more.
	bufferBytes   = 12 << 20
	maxFetchBytes = 2 << 20
)

// cursor is the reading of one partition. It belongs to one goroutine at a time:
// its leader's fetcher, or the router while it has none.
type cursor struct {
	source.Position
	lane *lane

	end      int64 // of the readable records, or -1 before the first reply
	drained  bool
	batch    int  // the size of the largest batch in the last reply that had any
	starved  bool // it has a backlog, and got none of it when last asked
	turn     int  // the fetcher's round in which that was
	reported time.Time

	wait    *waiter
	retryAt time.Time
}

// checkTopic makes sure that the cursor's offsets are those of the topic in cluster.
func (c *cursor) checkTopic(cluster layout) error {
	topic, err := cluster.topic(c.Topic)
	if err != nil {
		return err
	}
	if c.TopicID == "" {
		c.TopicID = topic.id
	}
	if topic.id != "" && topic.id != c.TopicID {
		return fatal{fmt.Errorf("%w: %s had the id %s and now has %s", source.ErrRecreated, c.Topic, c.TopicID, topic.id)}
	}
	return nil
}

// Read delivers chunks until ctx ends or a lane fails. Each partition keeps to
// one lane, and each lane has a fetcher for each broker that it reads from.
func (r *Reader) Read(ctx context.Context, from []source.Position, newLane func() source.Lane) error {
	ctx, cancel := r.whileOpen(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)

	lanes := make([]*lane, min(runtime.GOMAXPROCS(0), maxLanes, len(from)))
	for i := range lanes {
		lanes[i] = makeLane(newLane(), min(maxFetchBytes, bufferBytes/buffersPerLane/len(lanes)))
		group.Go(func() error { return lanes[i].run(ctx) })
	}
	cursors := make([]*cursor, len(from))
	for i, position := range from {
		cursors[i] = &cursor{Position: position, lane: lanes[i%len(lanes)], end: -1, wait: r.waits.newWaiter()}
	}
	routes := &router{
		reader: r, group: group, fetchers: map[route]*fetcher{},
		strays: slices.Clone(cursors), returned: make(chan *cursor, len(from)),
	}
	group.Go(func() error { return routes.run(ctx) })
	err := group.Wait()
	for _, c := range cursors {
		c.wait.over(false)
	}
	return err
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

// place tries all strays on one look at the metadata.
func (ro *router) place(ctx context.Context) error {
	topics := map[string]bool{}
	for _, c := range ro.strays {
		topics[c.Topic] = true
	}
	cluster, unreachable := ro.reader.describe(ctx, slices.Collect(maps.Keys(topics)))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	placed := map[route][]*cursor{}
	var left []*cursor
	for _, c := range ro.strays {
		address, err := "", unreachable
		if err == nil {
			err = c.checkTopic(cluster)
		}
		if err == nil {
			address, err = cluster.leader(c.Partition)
		}
		switch {
		case err == nil:
			placed[route{c.lane, address}] = append(placed[route{c.lane, address}], c)
		case isFatal(err):
			return err
		default:
			c.retryAt = time.Now().Add(c.wait.failed(err))
			left = append(left, c)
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
