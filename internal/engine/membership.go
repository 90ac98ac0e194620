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

	"pgweir/internal/ingest"
	"pgweir/internal/source"
)

// membership follows which partitions the groups have assigned to this process. Each
// feed has a group of its own.
//
// An assignment only says what to claim. What makes a commit safe is the owner in
// pgweir.offsets, so reading goes on through a rebalance, and a process that starts
// alone needn't wait for its group at all. Each assignment may be claimed once: a
// process that then finds another owner has to ask the group again.
type membership struct {
	groups  []*feedGroup
	fail    context.CancelCauseFunc
	leave   context.CancelCauseFunc
	members sync.WaitGroup // the goroutines that keep this process in the groups

	mutex   sync.Mutex
	latest  int           // the serial number of the last assignment from any group; 0 before the first
	claimed int           // the serial number of the last assignment that this process has claimed
	changed chan struct{} // closed at the next assignment
}

// feedGroup is this process' place in one feed's group.
type feedGroup struct {
	member source.Member // only the group's goroutine uses it

	// These are guarded by the membership's mutex.
	assigned feedAssignment
	waiting  bool               // for the group's first assignment, or for a new one after a doubt
	rejoin   context.CancelFunc // asks the group again; nil before its first assignment
}

// feedAssignment is the partitions of one feed that this process is to read.
type feedAssignment struct {
	feed       *feed
	partitions map[source.Partition]bool
	presumed   bool // the process started alone, and takes all until the group answers
}

// assignment is what all groups have assigned to this process at one time.
type assignment struct {
	serial int
	feeds  []feedAssignment
}

// has reports whether a table's partition is assigned to this process.
func (a assignment) has(place ingest.Place) bool {
	return slices.ContainsFunc(a.feeds, func(f feedAssignment) bool { return f.feed.serves(place) && f.partitions[place.Partition] })
}

// presume fills each presumed assignment with the partitions that there are, so that
// the group's first assignment changes nothing.
func (a assignment) presume(partitions []ingest.Cursor) {
	for i := range a.feeds {
		assigned := &a.feeds[i]
		if !assigned.presumed {
			continue
		}
		assigned.partitions = map[source.Partition]bool{}
		for _, cursor := range partitions {
			if assigned.feed.serves(cursor.Place) {
				assigned.partitions[cursor.Partition] = true
			}
		}
	}
}

// join enters the job's groups. An error that ends a membership goes to fail.
func (e *Engine) join(ctx context.Context, fail context.CancelCauseFunc, number int, alone bool) *membership {
	// The uuid keeps two databases' jobs from splitting a topic between them.
	first := source.Member{Group: fmt.Sprintf("pgweir-%.100s-%s", e.job.Name, e.store.UUID()), ID: "pgweir-" + strconv.Itoa(number)}
	m := newMembership(e.feeds, first, alone, fail)
	m.enter(ctx)
	return m
}

// newMembership returns a membership that is in no group yet. The groups of the
// further feeds are named after that of the first.
func newMembership(feeds []*feed, first source.Member, alone bool, fail context.CancelCauseFunc) *membership {
	m := &membership{changed: make(chan struct{}), claimed: -1, fail: fail}
	for i, f := range feeds {
		member := source.Member{Group: first.Group, ID: first.ID, InStep: f.inStep, InStepPatterns: f.inStepPatterns}
		if i > 0 {
			member.Group += "-" + f.sources[0].Name
		}
		m.groups = append(m.groups, &feedGroup{member: member, assigned: feedAssignment{feed: f, presumed: alone}, waiting: !alone})
	}
	return m
}

// enter keeps this process in the groups until withdraw.
func (m *membership) enter(ctx context.Context) {
	ctx, m.leave = context.WithCancelCause(ctx)
	for _, group := range m.groups {
		m.members.Go(func() {
			err := m.attend(ctx, group)
			if ctx.Err() == nil {
				m.fail(err)
			}
		})
	}
}

// attend takes one group's assignments until ctx ends or the reader fails. If another
// process takes this one's member id, it goes on under a new id.
func (m *membership) attend(ctx context.Context, group *feedGroup) error {
	hold := func(ctx context.Context, partitions []source.Partition) error {
		ctx, rejoin := context.WithCancel(ctx)
		defer rejoin()
		m.record(group, partitions, rejoin)
		<-ctx.Done()
		return nil
	}
	for {
		err := group.assigned.feed.Share(ctx, group.member, hold)
		if !errors.Is(err, source.ErrDisplaced) {
			return err
		}
		group.member.ID = "pgweir-" + uuid.NewString()
	}
}

// record takes note of a group's assignment, and wakes those who wait for one.
func (m *membership) record(group *feedGroup, partitions []source.Partition, rejoin context.CancelFunc) {
	set := make(map[source.Partition]bool, len(partitions))
	for _, partition := range partitions {
		set[partition] = true
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	group.assigned.partitions = set
	group.assigned.presumed = false
	group.waiting = false
	group.rejoin = rejoin
	m.latest++
	close(m.changed)
	m.changed = make(chan struct{})
}

// withdraw leaves the groups. The last assignments stand, so a process that comes back
// and is still the owner goes on at once.
func (m *membership) withdraw() {
	m.leave(source.ErrWithdrawn)
	m.members.Wait()
}

// waitUntil tests a condition under the mutex, now and after each assignment. It
// reports whether the condition held before ctx ended.
func (m *membership) waitUntil(ctx context.Context, condition func() bool) bool {
	for {
		m.mutex.Lock()
		holds := condition()
		changed := m.changed
		m.mutex.Unlock()
		if holds {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-changed:
		}
	}
}

// await returns the current assignments, once every group has given one.
func (m *membership) await(ctx context.Context) (assignment, error) {
	var current assignment
	m.waitUntil(ctx, func() bool {
		if slices.ContainsFunc(m.groups, func(group *feedGroup) bool { return group.waiting }) {
			return false
		}
		current.serial = m.latest
		for _, group := range m.groups {
			current.feeds = append(current.feeds, group.assigned)
		}
		return true
	})
	return current, context.Cause(ctx)
}

// awaitChange reports whether other partitions than those held were assigned before ctx ended.
func (m *membership) awaitChange(ctx context.Context, held assignment) bool {
	return m.waitUntil(ctx, func() bool { return m.differsFrom(held) })
}

// differsFrom compares the current assignments with those held. The caller has the mutex.
func (m *membership) differsFrom(held assignment) bool {
	for i, group := range m.groups {
		if !group.assigned.presumed && !maps.Equal(group.assigned.partitions, held.feeds[i].partitions) {
			return true
		}
	}
	return false
}

// serial returns the serial number of the last assignment.
func (m *membership) serial() int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.latest
}

// unclaimed reports whether the assignments still give the right to take their
// partitions from another owner.
func (m *membership) unclaimed(held assignment) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return held.serial > m.claimed
}

// confirm records that this process owned the held partitions at some time after the
// assignment numbered serial. If that assignment was of the same partitions, it counts as claimed.
func (m *membership) confirm(serial int, held assignment) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if serial == held.serial || !m.differsFrom(held) {
		m.claimed = max(m.claimed, serial)
	}
}

// doubt follows the loss of a partition to another owner. Unless an unclaimed assignment
// is there already, it asks the groups for a new one.
func (m *membership) doubt() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.latest > m.claimed {
		return
	}
	for _, group := range m.groups {
		group.waiting = true
		if group.rejoin != nil {
			group.rejoin()
		}
	}
}
