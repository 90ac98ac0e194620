package ingest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupby"
	"pgweir/internal/sql/plan"
	"pgweir/windows"
)

func TestRunningTotalsLeaveRoomToMerge(t *testing.T) {
	isFull := func(window windows.Spec) bool {
		stage := &plan.Stage{Operator: groupby.Spec{}, Shape: operator.Shape{Window: window}}
		wiring := Wiring{Job: &plan.Job{Stages: []*plan.Stage{stage}}, Operators: []operator.Operator{sizedOperator{}}}
		batch := NewCollector(wiring, nil, []Progress{{}}).filling
		batch.Buffers[0] = &sizedBuffer{bytes: budget.Batches - budget.Working}
		return full(batch, 0)
	}
	require.True(t, isFull(windows.Spec{Kind: windows.None}))
	require.False(t, isFull(tumbling))
}

func TestPostgresTableIsReadWhileItsRowsAreStored(t *testing.T) {
	table := &plan.Source{CDC: &plan.CDC{}, Retracts: true}
	halfFull := func(sources ...*plan.Source) *Batch {
		return &Batch{limits: limitsOf(&plan.Job{Sources: sources}), Buffers: []operator.Buffer{&sizedBuffer{bytes: budget.Batches / 2}}}
	}
	require.True(t, full(halfFull(table), 0))
	require.False(t, full(&Batch{limits: halfFull(table).limits}, budget.Batches/2), "the next has room meanwhile")
	require.False(t, full(halfFull(table, &plan.Source{}), 0), "a topic's batches stay large")
	require.False(t, full(halfFull(&plan.Source{CDC: &plan.CDC{}}), 0), "an append-only table stores no rows")
}

func TestCopiesLeaveRoomForTheRelay(t *testing.T) {
	isFull := func(sink *plan.Sink) bool {
		return full(&Batch{limits: limitsOf(&plan.Job{Sinks: []*plan.Sink{sink}}), bytes: copyBudget / 2}, 0)
	}
	require.True(t, isFull(&plan.Sink{Topic: &plan.TopicSink{}}))
	require.False(t, isFull(&plan.Sink{}))
}

func TestManyCorrectionsLeaveRoomToReadState(t *testing.T) {
	isFull := func(overdue int64) bool {
		buffers := []operator.Buffer{&sizedBuffer{bytes: budget.Batches - budget.Working}}
		return full(&Batch{limits: limitsOf(&plan.Job{}), Buffers: buffers, Counts: Counts{Overdue: overdue}}, 0)
	}
	require.True(t, isFull(budget.ChunkRows))
	require.False(t, isFull(1))
}
