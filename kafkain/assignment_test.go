package kafkain

import (
	"context"
	"crypto/rand"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/internal/source"
	"pgweir/internal/testenv"
)

// sharing is a Share in progress.
type sharing struct {
	given   chan []source.Partition
	release chan error // makes own return
	done    chan error
	stop    context.CancelFunc
}

func (r testReader) share(t *testing.T, group, id string) *sharing {
	ctx, stop := context.WithCancel(t.Context())
	s := &sharing{make(chan []source.Partition, 100), make(chan error), make(chan error, 1), stop}
	go func() {
		s.done <- r.Share(ctx, source.Member{Group: group, ID: id}, func(ctx context.Context, mine []source.Partition) error {
			s.given <- mine
			select {
			case <-ctx.Done():
				return ctx.Err()
			case err := <-s.release:
				return err
			}
		})
	}()
	return s
}

// longSession outlasts a test's patience, so nothing passes by a member timing out.
var longSession = map[string]string{"session.timeout.ms": "120000"}

func grow(t *testing.T, brokers []string, topic string, count int32) {
	t.Helper()
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: count}}
	response, err := request.RequestWith(t.Context(), client(t, brokers))
	require.NoError(t, err)
	require.NoError(t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
}

func TestMembersJoinAndLeave(t *testing.T) {
	t.Parallel()
	brokers, topic, group := testenv.Kafka(t), testenv.Topic(t, 1), rand.Text()
	first := open(t, brokers, topic, longSession)
	a := first.share(t, group, "a")
	require.Len(t, receive(t, a.given), 1)
	b := open(t, brokers, topic, longSession).share(t, group, "b")
	require.Empty(t, receive(t, b.given))
	require.Len(t, receive(t, a.given), 1)

	b.release <- nil
	require.Empty(t, receive(t, b.given))
	require.Empty(t, a.given, "asking again disturbs no other member")

	require.NoError(t, first.Close())
	require.ErrorIs(t, receive(t, a.done), context.Canceled)
	require.Len(t, receive(t, b.given), 1)

	b.release <- source.ErrRecreated
	require.ErrorIs(t, receive(t, b.done), source.ErrRecreated)
}

func TestSameIDDisplaces(t *testing.T) {
	t.Parallel()
	brokers, topic, group := testenv.Kafka(t), testenv.Topic(t, 2), rand.Text()
	first := open(t, brokers, topic, longSession)
	old := first.share(t, group, "a")
	require.Len(t, receive(t, old.given), 2)
	successor := open(t, brokers, topic, longSession).share(t, group, "a")
	require.Len(t, receive(t, successor.given), 2)
	require.ErrorIs(t, receive(t, old.done), source.ErrDisplaced)
}

func TestAddedPartitionsAreSharedOut(t *testing.T) {
	t.Parallel()
	brokers, topic, group := testenv.Kafka(t), testenv.Topic(t, 1), rand.Text()
	running := open(t, brokers, topic, longSession).share(t, group, "a")
	require.Len(t, receive(t, running.given), 1)
	grow(t, brokers, topic, 3)
	require.Len(t, receive(t, running.given), 3)

	running.stop() // as if killed: the group still holds its assignment
	require.ErrorIs(t, receive(t, running.done), context.Canceled)
	grow(t, brokers, topic, 4)
	restarted := open(t, brokers, topic, longSession)
	eventually(t, func() bool { return len(restarted.beginning(t)) == 4 })
	require.Len(t, receive(t, restarted.share(t, group, "a").given), 4)
}

func TestLeavingDuringTheFirstJoin(t *testing.T) {
	t.Parallel()
	brokers, topic, group := testenv.Kafka(t), testenv.Topic(t, 1), rand.Text()
	hasty, admin := open(t, brokers, topic, longSession), client(t, brokers)
	s := hasty.share(t, group, "a")
	eventually(t, func() bool {
		response, err := (&kmsg.DescribeGroupsRequest{Groups: []string{group}}).RequestWith(t.Context(), admin)
		return err == nil && slices.ContainsFunc(response.Groups, func(g kmsg.DescribeGroupsResponseGroup) bool { return len(g.Members) > 0 })
	})
	s.stop()
	require.ErrorIs(t, receive(t, s.done), context.Canceled)
	require.NoError(t, hasty.Close())
	require.Len(t, receive(t, open(t, brokers, topic).share(t, group, "b").given), 1)
}

func TestMirrorAndCoordinatorFaults(t *testing.T) {
	t.Parallel()
	cluster := fake(t, 1)
	cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.JoinGroup}, Err: kerr.NotCoordinator},
		kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.NotCoordinator},
		kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.CoordinatorLoadInProgress})
	r := open(t, cluster.ListenAddrs(), "t")
	s := r.share(t, "g", "a")
	p := receive(t, s.given)[0]
	r.Committed(offsets{p: 42})
	eventually(t, func() bool {
		got, err := r.Resolve(t.Context(), []string{"t"}, source.Bound{Group: "g"})
		return err == nil && got[p] == 42
	})
	require.Empty(t, s.given, "the assignment outlives these faults")

	cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Heartbeat}, Err: kerr.GroupAuthorizationFailed})
	require.ErrorContains(t, receive(t, s.done), "access to Kafka group g is denied")
}
