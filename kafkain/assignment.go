package kafkain

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"pgweir/internal/source"
)

const (
	discoverEvery = 3 * time.Second
	// recheckPause spaces the calls of an own that keeps returning at once.
	recheckPause = 50 * time.Millisecond
	leaveTimeout = time.Second
)

// Share joins the member's group and calls own with its partitions, again after
// each rebalance. All partitions are given up in each one.
func (r *Reader) Share(ctx context.Context, member source.Member, own func(context.Context, []source.Partition) error) error {
	ctx, cancel := r.whileOpen(ctx)
	defer cancel()
	m := &membership{reader: r, memberState: memberState{Member: member}}
	defer func() {
		m.disconnect()
		if errors.Is(context.Cause(ctx), source.ErrWithdrawn) {
			r.leave()
		}
	}()
	for {
		mine, err := untilAnswered(ctx, r, m.join)
		if err != nil {
			return err
		}
		for rejoin := false; !rejoin; {
			rejoin, err = m.runAssignment(ctx, mine, own)
			if err != nil {
				return err
			}
		}
	}
}

// runAssignment runs own until it returns by itself, or until the member has to rejoin.
func (m *membership) runAssignment(ctx context.Context, mine assignment, own func(context.Context, []source.Partition) error) (rejoin bool, err error) {
	assigned, end := context.WithCancel(ctx)
	defer end()
	var watchers sync.WaitGroup
	var lost, grown error
	watchers.Go(func() {
		lost = m.keepAlive(assigned)
		end()
	})
	watchers.Go(func() {
		grown = m.discover(assigned, mine.dealt)
		end()
	})
	err = own(assigned, mine.partitions)
	if assigned.Err() != nil && errors.Is(err, assigned.Err()) {
		err = nil
	}
	end()
	watchers.Wait()
	switch {
	case err != nil:
		return false, err
	case ctx.Err() != nil:
		return false, ctx.Err()
	case isFatal(lost):
		return false, lost
	case lost != nil || grown != nil:
		return true, nil
	}
	return m.confirm(ctx)
}

// confirm asks whether the assignment still stands, without disturbing the other members.
func (m *membership) confirm(ctx context.Context) (rejoin bool, err error) {
	if err := sleep(ctx, recheckPause); err != nil {
		return false, err
	}
	return untilAnswered(ctx, m.reader, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		err := m.heartbeat(ctx)
		if errors.Is(err, errRejoin) {
			return true, nil
		}
		return false, err
	})
}

// keepAlive sends heartbeats and mirrors offsets. It returns nil when ctx ends,
// and an error when the assignment is lost or, by the clock, must have been.
func (m *membership) keepAlive(ctx context.Context) error {
	group := &m.reader.config.Consumer.Group
	heard := time.Now()
	for sleep(ctx, group.Heartbeat.Interval) == nil {
		attempt, cancel := context.WithTimeout(ctx, group.Session.Timeout/2)
		err := m.heartbeat(attempt)
		if err == nil {
			heard = time.Now()
			m.reader.mirror(m.memberState, func(request *sarama.OffsetCommitRequest) (*sarama.OffsetCommitResponse, error) {
				return askCoordinator(attempt, m, (*sarama.Broker).CommitOffset, request)
			})
		}
		cancel()
		if isFatal(err) || errors.Is(err, errRejoin) || err != nil && time.Since(heard) > group.Session.Timeout {
			return err
		}
	}
	return nil
}

// discover returns errRejoin when the topics have other partitions than were
// dealt out, and nil when ctx ends. Failures are left to Read to report.
func (m *membership) discover(ctx context.Context, dealt uint32) error {
	for sleep(ctx, m.reader.discoveryPause()) == nil {
		if all, err := m.allPartitions(ctx); err == nil && m.reader.outdates(all, dealt) {
			return errRejoin
		}
	}
	return nil
}

// Committed notes offsets for the next heartbeat to mirror to the group, where
// lag dashboards look. Nothing reads them back.
func (r *Reader) Committed(next map[source.Partition]int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.Copy(r.durable, next)
}

// mirror commits the offsets that have changed. What fails is left for the next time.
func (r *Reader) mirror(s memberState, commit func(*sarama.OffsetCommitRequest) (*sarama.OffsetCommitResponse, error)) {
	r.mu.Lock()
	changed := maps.Clone(r.durable)
	maps.DeleteFunc(changed, func(p source.Partition, next int64) bool {
		shown, ever := r.mirrored[p]
		return ever && shown == next
	})
	r.mu.Unlock()
	if len(changed) == 0 {
		return
	}
	request := &sarama.OffsetCommitRequest{Version: 7, ConsumerGroup: s.Group, ConsumerGroupGeneration: -1, RetentionTime: -1}
	if s.memberID != "" {
		request.ConsumerGroupGeneration = s.generation
		request.ConsumerID = s.memberID
		request.GroupInstanceId = &s.ID
	}
	for p, next := range changed {
		request.AddBlockWithLeaderEpoch(p.Topic, p.Number, next, -1, 0, "")
	}
	response, err := commit(request)
	if err != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for p, next := range changed {
		if response.Errors[p.Topic][p.Number] == sarama.ErrNoError {
			r.mirrored[p] = next
		}
	}
}

// leave mirrors the last offsets and leaves the group, so that the others need
// not wait for session.timeout.ms. If leaving fails, they do wait.
func (r *Reader) leave() {
	r.mu.Lock()
	s := r.member
	r.member = memberState{}
	r.mu.Unlock()
	if s.coordinator == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	c, err := r.dial(ctx, s.coordinator, leaveTimeout)
	if err != nil {
		return
	}
	defer c.close()
	commit := func(request *sarama.OffsetCommitRequest) (*sarama.OffsetCommitResponse, error) {
		return call(ctx, r, c, (*sarama.Broker).CommitOffset, request)
	}
	// A member commits before it leaves. One whose join is unanswered has no
	// generation, and can commit only once the group is empty.
	if s.memberID != "" {
		r.mirror(s, commit)
	}
	_, err = call(ctx, r, c, (*sarama.Broker).LeaveGroup, &sarama.LeaveGroupRequest{
		Version: 3, GroupId: s.Group, MemberId: s.memberID,
		Members: []sarama.MemberIdentity{{MemberId: s.memberID, GroupInstanceId: &s.ID}},
	})
	if err == nil && s.memberID == "" {
		r.mirror(s, commit)
	}
}
