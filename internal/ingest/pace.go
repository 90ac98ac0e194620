package ingest

import (
	"slices"
	"time"

	"pgweir/internal/sql/plan"
	"pgweir/windows"
)

// When to commit. Committing often shows results sooner; committing seldom writes
// each row fewer times, and leaves fewer dead ones for vacuum.
const (
	soonest    = 10 * time.Millisecond  // after the last commit, when a window closes
	usual      = 200 * time.Millisecond // while records arrive
	quiet      = time.Second            // while none do; such a commit writes nothing
	backlogged = time.Second            // under backlog, but for a run's first records
	latest     = 5 * time.Second        // under backlog, while a large window is unfinished
)

// pace decides when the next commit is due.
type pace struct {
	last   time.Time
	period time.Duration // under backlog
	quiet  time.Duration
	dirty  bool
	ended  bool // a partition has reached the place where the job ends
	stages []pacedStage
}

type pacedStage struct {
	index   int
	window  windows.Spec
	cursors []*cursor
	closed  int64 // the last window end that these cursors had passed at the last cut
	due     int64 // the next one worth a commit
}

func newPace(job *plan.Job, cursors []*cursor, now time.Time) pace {
	p := pace{period: soonest, quiet: quiet, dirty: true}
	for i, stage := range job.Stages {
		if stage.Proctime {
			p.quiet = usual
		}
		if stage.Window.Kind == windows.None || stage.Proctime || stage.Inherits || stage.Weighted {
			continue
		}
		paced := pacedStage{index: i, window: stage.Window}
		for _, cursor := range cursors {
			if slices.Contains(stage.Sources, cursor.Source) {
				paced.cursors = append(paced.cursors, cursor)
			}
		}
		p.stages = append(p.stages, paced)
	}
	p.mark(now)
	return p
}

// wait returns how long until the batch should be cut.
func (p *pace) wait(b *Batch, backlog bool, now time.Time) time.Duration {
	age := now.Sub(p.last)
	bytes := b.Bytes()
	switch {
	case full(b, 0), p.ended && !backlog:
		return 0
	case !p.dirty && bytes == 0:
		return p.quiet - age
	case !backlog && p.closing():
		return soonest - age
	case !backlog:
		return usual - age
	case bytes < batchBudget/8:
		return p.period - age
	// A large batch is best cut just after a window closes: that window is then
	// written once, and the next has hardly begun.
	case !p.ripe(b):
		return latest - age
	case bytes < batchBudget/2:
		return p.period - age
	default:
		return 0
	}
}

func (p *pace) closing() bool {
	return slices.ContainsFunc(p.stages, func(s pacedStage) bool { return s.passed() >= s.due })
}

// ripe reports whether most of a batch's groups are in slices that the watermark has
// passed, which few further events will touch.
func (p *pace) ripe(b *Batch) bool {
	var passed, ahead int
	for _, stage := range p.stages {
		limit := stage.passed()
		if stage.window.Kind == windows.Session && limit >= stage.due {
			return true
		}
		before, after := b.Buffers[stage.index].Split(limit)
		passed += before
		ahead += after
	}
	return passed > ahead
}

// passed is the last window end that this process' partitions have passed.
func (s *pacedStage) passed() int64 {
	lowest := windows.MaxTime
	for _, cursor := range s.cursors {
		if !cursor.Idle {
			lowest = min(lowest, cursor.Watermark)
		}
	}
	if lowest == windows.MaxTime {
		return windows.MinTime
	}
	return windows.Closed(lowest)
}

func (p *pace) moved(ended bool) {
	p.dirty = true
	p.ended = p.ended || ended
}

// resumed starts the clock again for a batch that has had no room to fill. Cut at once it would be
// small, and a small batch of scattered keys costs nearly as much as a full one.
func (p *pace) resumed(now time.Time) { p.last = now }

func (p *pace) cut(b *Batch) {
	p.dirty = false
	p.ended = false
	if b.Counts.Records > 0 {
		p.period = backlogged
	}
	p.mark(b.Cut)
}

func (p *pace) mark(now time.Time) {
	p.last = now
	for i := range p.stages {
		stage := &p.stages[i]
		stage.closed = stage.passed()
		stage.due = windows.MaxTime
		if stage.window.Kind != windows.Session {
			stage.due = stage.window.EndAfter(stage.closed)
		}
	}
}

// committed learns when sessions end, which only their state can tell.
func (p *pace) committed(progress []Progress) {
	for i := range p.stages {
		stage := &p.stages[i]
		if next := progress[stage.index].NextEnd; stage.window.Kind == windows.Session && next > stage.closed {
			stage.due = next
		}
	}
}
