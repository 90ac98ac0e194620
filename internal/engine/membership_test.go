package engine

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"pgweir/internal/ingest"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
)

// fakeGroup is a reader whose assignments and failures come from the test.
type fakeGroup struct {
	source.Reader
	assignments chan []source.Partition
	failures    chan error
	joined      []source.Member
	holding     bool // the member holds an assignment, and has not asked again
	revoke      context.CancelFunc
}

func (g *fakeGroup) Share(ctx context.Context, member source.Member, own func(context.Context, []source.Partition) error) error {
	g.joined = append(g.joined, member)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-g.failures:
			return err
		case partitions := <-g.assignments:
			term, revoke := context.WithCancel(ctx)
			g.revoke = revoke
			g.holding = true
			err := own(term, partitions)
			g.holding = false
			revoke()
			if err != nil {
				return err
			}
		}
	}
}

// assign rebalances the group, and returns once the member has taken note.
func (g *fakeGroup) assign(numbers ...int32) {
	var partitions []source.Partition
	for _, number := range numbers {
		partitions = append(partitions, placeOf(number).Partition)
	}
	if g.revoke != nil {
		g.revoke()
	}
	g.assignments <- partitions
	synctest.Wait()
}

func placeOf(number int32) ingest.Place {
	return ingest.Place{Source: "events", Partition: source.Partition{Topic: "t", Number: number}}
}

// membershipFixture is a membership of one group, in a synctest bubble.
type membershipFixture struct {
	*membership
	t       *testing.T
	group   *fakeGroup
	failure error
}

func testMembership(t *testing.T, alone bool, test func(*testing.T, *membershipFixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &membershipFixture{t: t, group: &fakeGroup{assignments: make(chan []source.Partition), failures: make(chan error)}}
		feeds := []*feed{{Reader: f.group, sources: []*plan.Source{{Name: "events"}}, inStep: []string{"t"}}}
		f.membership = newMembership(feeds, source.Member{Group: "g", ID: "pgweir-1"}, alone, func(err error) { f.failure = err })
		f.enter(t.Context())
		synctest.Wait()
		test(t, f)
		f.withdraw()
	})
}

// blocks reports whether a call is still waiting once nothing else can happen.
func (f *membershipFixture) blocks(call func(context.Context)) bool {
	ctx, cancel := context.WithCancel(f.t.Context())
	defer cancel()
	done := make(chan struct{})
	go func() {
		defer close(done)
		call(ctx)
	}()
	synctest.Wait()
	select {
	case <-done:
		return false
	default:
		return true
	}
}

func (f *membershipFixture) waitsForTheGroup() bool {
	return f.blocks(func(ctx context.Context) { _, _ = f.await(ctx) })
}

func (f *membershipFixture) keepsReading(held assignment) bool {
	return f.blocks(func(ctx context.Context) { f.awaitChange(ctx, held) })
}

// claim does with the current assignment what loading the job does, on a topic of two partitions.
func (f *membershipFixture) claim() assignment {
	held, err := f.await(f.t.Context())
	require.NoError(f.t, err)
	held.presume([]ingest.Cursor{{Place: placeOf(0)}, {Place: placeOf(1)}})
	require.True(f.t, f.unclaimed(held))
	f.confirm(held.serial, held)
	require.False(f.t, f.unclaimed(held))
	return held
}

func TestLoneProcessDoesNotWaitForItsGroup(t *testing.T) {
	testMembership(t, true, func(t *testing.T, f *membershipFixture) {
		held := f.claim()
		require.True(t, held.has(placeOf(0)) && held.has(placeOf(1)))
		f.group.assign(0, 1)
		require.True(t, f.keepsReading(held))
		f.group.assign(1)
		require.False(t, f.keepsReading(held))
	})
}

func TestFurtherProcessTakesWhatItIsAssigned(t *testing.T) {
	testMembership(t, false, func(t *testing.T, f *membershipFixture) {
		require.True(t, f.waitsForTheGroup())
		f.group.assign(1)
		held := f.claim()
		require.False(t, held.has(placeOf(0)))
		require.True(t, held.has(placeOf(1)))
	})
}

func TestLostPartitionNeedsANewAssignment(t *testing.T) {
	testMembership(t, false, func(t *testing.T, f *membershipFixture) {
		f.group.assign(0)
		held := f.claim()
		f.group.assign(0)
		f.confirm(f.serial(), held) // a commit uses up the repeated assignment too
		f.doubt()
		require.True(t, f.waitsForTheGroup())
		require.False(t, f.group.holding)
		f.group.assign(0)
		f.claim()
	})
}

func TestCommitDoesNotUseUpAnAssignmentOfOtherPartitions(t *testing.T) {
	testMembership(t, false, func(t *testing.T, f *membershipFixture) {
		f.group.assign(0)
		held := f.claim()
		f.group.assign(1)
		f.confirm(f.serial(), held)
		f.doubt()
		require.False(t, f.waitsForTheGroup())
		require.True(t, f.claim().has(placeOf(1)))
	})
}

func TestAssignmentOutlastsAWithdrawal(t *testing.T) {
	testMembership(t, false, func(t *testing.T, f *membershipFixture) {
		f.group.assign(0)
		held := f.claim()
		f.withdraw()
		f.enter(t.Context())
		require.False(t, f.waitsForTheGroup())
		require.True(t, f.keepsReading(held))
		require.NoError(t, f.failure)
	})
}

func TestDisplacedMemberJoinsAgainAndOtherErrorsEndTheRun(t *testing.T) {
	testMembership(t, false, func(t *testing.T, f *membershipFixture) {
		f.group.failures <- source.ErrDisplaced
		synctest.Wait()
		require.NoError(t, f.failure)
		require.Equal(t, source.Member{Group: "g", ID: "pgweir-1", InStep: []string{"t"}}, f.group.joined[0])
		require.NotEqual(t, "pgweir-1", f.group.joined[1].ID)

		denied := errors.New("access is denied")
		f.group.failures <- denied
		synctest.Wait()
		require.ErrorIs(t, f.failure, denied)
	})
}
