package ingest

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/windows"
)

const minute = 60_000

// sizedBuffer is a buffer of any size, whose entries are all in closed windows or all in open ones.
type sizedBuffer struct {
	operator.Buffer
	bytes  int
	closed bool
}

func (b *sizedBuffer) Bytes() int { return b.bytes }

func (b *sizedBuffer) Split(int64) (before, after int) {
	if b.closed {
		return 1, 0
	}
	return 0, 1
}

type sizedOperator struct{ operator.Operator }

func (sizedOperator) NewBuffer() operator.Buffer { return &sizedBuffer{} }

// paced is a collector for one partition and one stage, on synctest's clock.
type paced struct {
	*Collector
	t *testing.T
}

func runPaced(t *testing.T, window windows.Spec, test func(p paced)) {
	synctest.Test(t, func(t *testing.T) {
		stage := &plan.Stage{Sources: []string{"events"}, Shape: operator.Shape{Window: window}}
		wiring := Wiring{Job: &plan.Job{Stages: []*plan.Stage{stage}}, Operators: []operator.Operator{sizedOperator{}}}
		p := paced{NewCollector(wiring, []Cursor{{Place: Place{Source: "events"}}}, []Progress{{}}), t}
		p.filling.Counts.Records = 1
		p.Cut()
		p.Committed([]Progress{{NextEnd: minute}})
		test(p)
	})
}

var tumbling = windows.Spec{Kind: windows.Tumble, Size: minute}

// read has a lane finish a chunk that ends at a watermark, with some records left behind it.
func (p paced) read(watermark, behind int64, buffer sizedBuffer) {
	cursor := p.cursors[0]
	cursor.reached = watermark
	p.filling.Buffers[0] = &buffer
	p.finish(cursor, &source.Chunk{Next: cursor.Next + 1, End: cursor.Next + 1 + behind}, source.NoLimit)
}

// waited returns how long it takes until the next batch is cut.
func (p paced) waited() time.Duration {
	start := time.Now()
	p.Next(p.t.Context())
	return time.Since(start)
}

func TestWhenACommitIsDue(t *testing.T) {
	small := sizedBuffer{bytes: 1}
	for name, c := range map[string]struct {
		window            windows.Spec
		watermark, behind int64
		buffer            sizedBuffer
		want              time.Duration
	}{
		"records arrive":                     {tumbling, 1000, 0, small, usual},
		"a window closes":                    {tumbling, minute, 0, small, soonest},
		"a session goes on":                  {windows.Spec{Kind: windows.Session, Size: 10}, 1000, 0, small, usual},
		"a session ends":                     {windows.Spec{Kind: windows.Session, Size: 10}, minute, 0, small, soonest},
		"a window closes under backlog":      {tumbling, minute, 5, small, backlogged},
		"a large window is unfinished":       {tumbling, 1000, 5, sizedBuffer{bytes: batchBudget / 2}, latest},
		"a large window has just closed":     {tumbling, minute, 5, sizedBuffer{bytes: batchBudget / 2, closed: true}, 0},
		"the batch has all of the allowance": {tumbling, 1000, 5, sizedBuffer{bytes: batchBudget}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			runPaced(t, c.window, func(p paced) {
				p.read(c.watermark, c.behind, c.buffer)
				require.Equal(p.t, c.want, p.waited())
			})
		})
	}
}

func TestQuietJobStillCutsBatches(t *testing.T) {
	runPaced(t, tumbling, func(p paced) { require.Equal(p.t, quiet, p.waited()) })
}

func TestCutWaitsForTheEndOfATransaction(t *testing.T) {
	runPaced(t, tumbling, func(p paced) {
		p.finish(p.cursors[0], &source.Chunk{End: 1, Unfinished: true}, source.NoLimit)
		time.AfterFunc(time.Hour, func() { p.finish(p.cursors[0], &source.Chunk{Next: 1, End: 1}, source.NoLimit) })
		require.Equal(p.t, time.Hour, p.waited())
	})
}

func TestLaneWaitsUntilACommitFreesMemory(t *testing.T) {
	runPaced(t, tumbling, func(p paced) {
		p.read(1000, 5, sizedBuffer{bytes: batchBudget})
		p.Cut()
		start := time.Now()
		time.AfterFunc(time.Hour, func() { p.Committed([]Progress{{}}) })
		require.NoError(p.t, p.lock(p.t.Context()))
		p.mutex.Unlock()
		require.Equal(p.t, time.Hour, time.Since(start))
	})
}

func TestBatchThatHadNoRoomGetsItsTimeToFill(t *testing.T) {
	afterSlowCommit := func(committing int) (waited time.Duration) {
		runPaced(t, tumbling, func(p paced) {
			p.read(1000, 5, sizedBuffer{bytes: committing})
			p.Cut()
			time.Sleep(3 * backlogged)
			p.Committed([]Progress{{}})
			p.read(1000, 5, sizedBuffer{bytes: 1})
			waited = p.waited()
		})
		return waited
	}
	require.Equal(t, backlogged, afterSlowCommit(batchBudget))
	require.Zero(t, afterSlowCommit(1))
}
