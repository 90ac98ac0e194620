package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/google/uuid"

	"pgweir/internal/batch"
	"pgweir/internal/source"
)

// membership follows which partitions the groups have given this process.
//
// An assignment only says what to claim. What makes a commit safe is the owner in
// pgweir.offsets, so reading goes on through a rebalance, and a process that starts
// alone needn't wait for its group at all. Each assignment may be claimed once: a
// process that then finds another owner has to ask the group again.
type membership struct {
	members   []source.Member // for each seat
	fail      context.CancelCauseFunc
	leave     context.CancelCauseFunc
	attending sync.WaitGroup

	mutex   sync.Mutex
	seats   []*seat
	count   int // of assignments so far
	claimed int // the last one that is known to have been taken up
	changed chan struct{}
}

// seat is this process' place in one feed's group.
type seat struct {
	feed       *feed
	settled    bool
	all        bool // presumed, before the group has spoken
	partitions map[source.Partition]bool
	rejoin     context.CancelFunc
}

// share is the assignments at one time.
type share struct {
	serial int
	seats  []seat
}

func (s share) has(place batch.Place) bool {
	return slices.ContainsFunc(s.seats, func(s seat) bool { return s.feed.serves(place) && s.partitions[place.Partition] })
}

// presume turns a claim to everything into one to the partitions that there are, so
// that the group's first word changes nothing.
func (s share) presume(partitions []batch.Cursor) {
	for i, seat := range s.seats {
		if seat.all {
			s.seats[i].partitions = map[source.Partition]bool{}
			for _, cursor := range partitions {
				if seat.feed.serves(cursor.Place) {
					s.seats[i].partitions[cursor.Partition] = true
				}
			}
		}
	}
}

// join enters the job's groups. An error that ends a membership goes to fail.
func (e *Engine) join(ctx context.Context, fail context.CancelCauseFunc, number int, alone bool) *membership {
	m := &membership{changed: make(chan struct{}), claimed: -1, fail: fail}
	for i, f := range e.feeds {
		// The uuid keeps two databases' jobs from splitting a topic between them.
		member := source.Member{Group: fmt.Sprintf("pgweir-%.100s-%s", e.job.Name, e.store.UUID()), ID: "pgweir-" + strconv.Itoa(number), InStep: f.inStep}
		if i > 0 {
			member.Group += "-" + f.sources[0].Name
		}
		m.seats, m.members = append(m.seats, &seat{feed: f, settled: alone, all: alone}), append(m.members, member)
	}
	m.enter(ctx)
	return m
}

// enter keeps this process in the groups until withdraw.
func (m *membership) enter(ctx context.Context) {
	ctx, m.leave = context.WithCancelCause(ctx)
	for i, s := range m.seats {
		own := func(ctx context.Context, partitions []source.Partition) error { m.hold(ctx, s, partitions); return nil }
		m.attending.Go(func() {
			err := s.feed.Share(ctx, m.members[i], own)
			for errors.Is(err, source.ErrDisplaced) {
				m.members[i].ID = "pgweir-" + uuid.NewString()
				err = s.feed.Share(ctx, m.members[i], own)
			}
			if ctx.Err() == nil {
				m.fail(err)
			}
		})
	}
}

// withdraw leaves the groups. The last share stands, so a process that comes back and
// is still the owner goes on at once.
func (m *membership) withdraw() {
	m.leave(source.ErrWithdrawn)
	m.attending.Wait()
}

// hold records an assignment, and returns when it ends or is in doubt.
func (m *membership) hold(ctx context.Context, s *seat, partitions []source.Partition) {
	ctx, rejoin := context.WithCancel(ctx)
	defer rejoin()
	m.mutex.Lock()
	s.settled, s.all, s.rejoin, s.partitions = true, false, rejoin, map[source.Partition]bool{}
	for _, partition := range partitions {
		s.partitions[partition] = true
	}
	m.count++
	close(m.changed)
	m.changed = make(chan struct{})
	m.mutex.Unlock()
	<-ctx.Done()
}

// until waits for a condition, which it tests under the lock.
func (m *membership) until(ctx context.Context, holds func() bool) bool {
	for {
		m.mutex.Lock()
		done, changed := holds(), m.changed
		m.mutex.Unlock()
		if done {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-changed:
		}
	}
}

// await returns the current share, once every group has given one.
func (m *membership) await(ctx context.Context) (current share, err error) {
	m.until(ctx, func() bool {
		current = share{serial: m.count}
		for _, s := range m.seats {
			current.seats = append(current.seats, *s)
		}
		return !slices.ContainsFunc(m.seats, func(s *seat) bool { return !s.settled })
	})
	return current, context.Cause(ctx)
}

// awaitChange reports whether other partitions than the share's were assigned
// before ctx ended.
func (m *membership) awaitChange(ctx context.Context, held share) bool {
	return m.until(ctx, func() bool { return m.differs(held) })
}

func (m *membership) differs(held share) bool {
	for i, s := range m.seats {
		if !s.all && !maps.Equal(s.partitions, held.seats[i].partitions) {
			return true
		}
	}
	return false
}

func (m *membership) serial() int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.count
}

// unclaimed reports whether the share still gives the right to take its partitions.
func (m *membership) unclaimed(s share) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return s.serial > m.claimed
}

// confirm records that this process was the owner of the share's partitions after
// some assignment, which has then been taken up if it was for the same ones.
func (m *membership) confirm(serial int, held share) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if serial == held.serial || !m.differs(held) {
		m.claimed = max(m.claimed, serial)
	}
}

// doubt follows the loss of a partition. Unless a newer assignment is waiting, it
// asks the groups for one.
func (m *membership) doubt() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.count > m.claimed {
		return
	}
	for _, s := range m.seats {
		if s.settled = false; s.rejoin != nil {
			s.rejoin()
		}
	}
}
