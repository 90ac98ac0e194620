package kafkain

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"pgweir/internal/source"
)

const (
	// strategy names the way that assign deals partitions out.
	strategy = "pgweir"
	// rebalanceTimeout is how long the group waits for a live member to rejoin.
	rebalanceTimeout = 30 * time.Second
)

// memberState is this process's place in the group.
type memberState struct {
	source.Member
	coordinator string // an address; "" until a join is sent, and after displacement
	memberID    string
	generation  int32
}

// assignment is a member's partitions in one generation.
type assignment struct {
	partitions []source.Partition
	dealt      uint32 // the fingerprint of all that the leader dealt out
}

// membership speaks the group protocol on a connection of its own, so that a
// heartbeat never waits behind another request.
type membership struct {
	reader *Reader
	memberState
	conn  *brokerConn
	joins uint32
}

// saveState lets Close see the member's state.
func (m *membership) saveState() {
	m.reader.mu.Lock()
	defer m.reader.mu.Unlock()
	m.reader.member = m.memberState
}

func (m *membership) disconnect() {
	if m.conn != nil {
		m.conn.close()
		m.conn = nil
	}
}

// askCoordinator sends a request to the coordinator, which it finds first if need be.
func askCoordinator[Q, A any](ctx context.Context, m *membership, method func(*sarama.Broker, Q) (A, error), request Q) (answer A, err error) {
	if m.conn == nil {
		address, err := m.reader.coordinator(ctx, m.Group)
		if err != nil {
			return answer, err
		}
		m.conn, err = m.reader.dial(ctx, address, rebalanceTimeout+requestTimeout)
		if err != nil {
			return answer, err
		}
		m.coordinator = address
		m.saveState()
	}
	answer, err = call(ctx, m.reader, m.conn, method, request)
	if err != nil {
		m.disconnect()
	}
	return answer, err
}

// errRejoin means that the member's generation is over.
var errRejoin = errors.New("the Kafka group is rebalancing")

// handleCode acts on the coordinator's error code.
func (m *membership) handleCode(code sarama.KError) error {
	switch code {
	case sarama.ErrNoError:
		return nil
	case sarama.ErrFencedInstancedId:
		m.coordinator = "" // the member's id is another process's now, so this one must not leave with it
		m.saveState()
		return fatal{source.ErrDisplaced}
	case sarama.ErrUnknownMemberId:
		m.memberID = ""
		m.saveState()
		return errRejoin
	case sarama.ErrRebalanceInProgress, sarama.ErrIllegalGeneration, sarama.ErrMemberIdRequired:
		return errRejoin
	}
	m.disconnect()
	return groupError(m.Group, code)
}

// allPartitions lists the partitions that the group divides among its members.
func (m *membership) allPartitions(ctx context.Context) ([]source.Partition, error) {
	topics, err := m.reader.subscribed(ctx)
	if err != nil {
		return nil, err
	}
	cluster, err := m.reader.describe(ctx, topics)
	if err != nil {
		return nil, err
	}
	return cluster.partitions(topics)
}

// join makes one attempt to enter the group's next generation.
func (m *membership) join(ctx context.Context) (assignment, error) {
	all, err := m.allPartitions(ctx)
	if err != nil {
		return assignment{}, err
	}
	request := &sarama.JoinGroupRequest{
		Version: 5, GroupId: m.Group, MemberId: m.memberID, GroupInstanceId: &m.ID, ProtocolType: "consumer",
		SessionTimeout:   int32(m.reader.config.Consumer.Group.Session.Timeout.Milliseconds()),
		RebalanceTimeout: int32(rebalanceTimeout.Milliseconds()),
	}
	// A follower's join starts a rebalance only if its subscription has changed.
	m.joins++
	subscription := &sarama.ConsumerGroupMemberMetadata{Topics: slices.Sorted(maps.Keys(byTopic(all))), UserData: binary.BigEndian.AppendUint32(nil, m.joins)}
	if err := request.AddGroupProtocolMetadata(strategy, subscription); err != nil {
		return assignment{}, fatal{fmt.Errorf("encode the subscription: %w", err)}
	}
	joined, err := askCoordinator(ctx, m, (*sarama.Broker).JoinGroup, request)
	if err != nil {
		return assignment{}, err
	}
	if joined.Err == sarama.ErrNoError || joined.Err == sarama.ErrMemberIdRequired {
		m.memberID = joined.MemberId
		m.generation = joined.GenerationId
		m.saveState()
	}
	if err := m.handleCode(joined.Err); err != nil {
		return assignment{}, err
	}
	mine, err := m.sync(ctx, joined.Members, all)
	if err == nil && (m.reader.outdates(all, mine.dealt) || splits(mine.partitions, all, topicsInStep(m.Member, all))) {
		// A restarted member gets its old assignment, which may predate some partitions, or an edit of the job.
		err = errRejoin
	}
	return mine, err
}

// splits reports whether mine has some of the partitions that are read in step, but not all.
func splits(mine, all []source.Partition, inStep []string) bool {
	held, _ := separate(mine, inStep)
	whole, _ := separate(all, inStep)
	return len(held) > 0 && len(held) < len(whole)
}

// separate returns the partitions of some topics, and the others.
func separate(partitions []source.Partition, topics []string) (within, others []source.Partition) {
	for _, p := range partitions {
		if slices.Contains(topics, p.Topic) {
			within = append(within, p)
		} else {
			others = append(others, p)
		}
	}
	return within, others
}

// sync fetches the member's assignment. The leader, which alone is told the
// members, also hands in everyone's.
func (m *membership) sync(ctx context.Context, members []sarama.GroupMember, all []source.Partition) (assignment, error) {
	request := &sarama.SyncGroupRequest{Version: 3, GroupId: m.Group, GenerationId: m.generation, MemberId: m.memberID, GroupInstanceId: &m.ID}
	dealt := binary.BigEndian.AppendUint32(nil, m.reader.fingerprint(all))
	for id, partitions := range assign(members, all, topicsInStep(m.Member, all)) {
		if err := request.AddGroupAssignmentMember(id, &sarama.ConsumerGroupMemberAssignment{Topics: byTopic(partitions), UserData: dealt}); err != nil {
			return assignment{}, fatal{fmt.Errorf("encode an assignment: %w", err)}
		}
	}
	synced, err := askCoordinator(ctx, m, (*sarama.Broker).SyncGroup, request)
	if err != nil {
		return assignment{}, err
	}
	if err := m.handleCode(synced.Err); err != nil {
		return assignment{}, err
	}
	given, err := synced.GetMemberAssignment()
	if err != nil || len(given.UserData) != len(dealt) {
		return assignment{}, errRejoin // the leader left this member out
	}
	mine := assignment{dealt: binary.BigEndian.Uint32(given.UserData)}
	for _, topic := range slices.Sorted(maps.Keys(given.Topics)) {
		for _, number := range given.Topics[topic] {
			mine.partitions = append(mine.partitions, source.Partition{Topic: topic, Number: number})
		}
	}
	return mine, nil
}

// assign returns the partitions of each member, by its id. The first member gets all
// of the topics that are read in step, and the other partitions are dealt out in turn.
func assign(members []sarama.GroupMember, all []source.Partition, inStep []string) map[string][]source.Partition {
	slices.SortFunc(members, func(a, b sarama.GroupMember) int { return cmp.Compare(a.MemberId, b.MemberId) })
	together, independent := separate(all, inStep)
	assignments := make(map[string][]source.Partition, len(members))
	for i, member := range members {
		var partitions []source.Partition
		if i == 0 {
			partitions = together
		}
		for at := i; at < len(independent); at += len(members) {
			partitions = append(partitions, independent[at])
		}
		assignments[member.MemberId] = partitions
	}
	return assignments
}

// heartbeat returns nil if the member's generation is still the group's.
func (m *membership) heartbeat(ctx context.Context) error {
	request := &sarama.HeartbeatRequest{Version: 3, GroupId: m.Group, GenerationId: m.generation, MemberId: m.memberID, GroupInstanceId: &m.ID}
	response, err := askCoordinator(ctx, m, (*sarama.Broker).Heartbeat, request)
	if err != nil {
		return err
	}
	return m.handleCode(response.Err)
}
