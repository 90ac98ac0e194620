package pgstate

import (
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/groups"
	"pgweir/internal/ingest"
	"pgweir/internal/sql/plan"
	"pgweir/windows"
)

// stage is a GROUP BY or a Top-N with its tables. It keeps its state in one of
// three ways: partials by slice, partials by session, or, if it is fed by other
// stages, their rows.
type stage struct {
	*groups.Shape
	job      *plan.Job
	prefix   string
	window   windows.Spec
	sources  []string
	delay    int64 // the longest of its sources'
	proctime bool
	updating bool // its rows, or those it is made from, appear as they change
	upstream []*stage

	state  *stateTable
	values []*stateTable // for each DISTINCT call
	inputs *inputs       // if it is fed by stages
	out    *publisher

	times
	stored      times // as this commit found them
	refusals    bool  // it has refused rows
	expired     windows.Spans
	expiries    int64 // the version of expired in Postgres
	loaded      int64 // and the one in memory
	nextSession int64
}

// times says how far a stage has come, on the wall clock.
type times struct {
	watermark int64
	published int64 // windows that end by then are in the result, and events correct them
	lastEnd   int64 // no window with state ends later
	longest   int64 // no session is longer
}

func (s *Store) newStage(planned *plan.Stage, known map[*plan.Stage]*stage) (*stage, error) {
	st := &stage{
		Shape: groups.NewShape(planned), job: s.job, prefix: s.prefix, window: planned.Window,
		sources: ingest.SourcesOf(planned), proctime: planned.Proctime, nextSession: windows.Forever,
		updating: planned.OnUpdate && !planned.Inherits(),
	}
	for _, source := range s.job.Sources {
		if slices.Contains(st.sources, source.Name) {
			st.delay = max(st.delay, source.Delay.Milliseconds())
		}
	}
	for _, input := range planned.Inputs {
		if from := known[input.Stage]; from != nil {
			st.upstream = append(st.upstream, from)
			st.proctime, st.updating = st.proctime || from.proctime, st.updating || from.updating
		}
	}
	return st, st.layOut()
}

// name returns the name of one of the stage's tables or views.
func (st *stage) name(kind string) string {
	return fmt.Sprintf("%s_q%d_%s", st.prefix, st.Stage.Number, kind)
}

// readStages gives the stages their stored time, in one round trip with other queries.
func (s *Store) readStages(tx *session, queries *pgx.Batch, send func(*pgx.Batch) error) error {
	queries.Queue(fixed("read stages"), s.job.Name).Query(s.scanStages)
	if err := send(queries); err != nil {
		return err
	}
	for _, st := range s.stages {
		if err := st.loadExpired(tx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) scanStages(rows pgx.Rows) error {
	var row stage
	stages := s.stages
	return scanEach(rows, []any{(*wall)(&row.watermark), (*wall)(&row.published), (*wall)(&row.lastEnd), &row.longest,
		&row.expiries, &row.refusals}, func() {
		if len(stages) > 0 {
			st := stages[0]
			st.times, st.stored, st.expiries, st.refusals, stages = row.times, row.times, row.expiries, row.refusals, stages[1:]
			st.seal()
		}
	})
}

func (st *stage) loadExpired(tx *session) error {
	if st.loaded == st.expiries {
		return nil
	}
	var span windows.Span
	st.expired, st.loaded = nil, st.expiries
	return tx.query(fixed("read expired"), []any{st.job.Name, st.Stage.Number},
		[]any{(*wall)(&span.Start), (*wall)(&span.End)}, func() { st.expired = append(st.expired, span) })
}

// admits reports whether a batch's events would still be judged as they were.
// While the batch filled, a commit may have made their windows final.
func (st *stage) admits(partials *groups.Partials) bool {
	rule := ingest.Lateness(st.job.Settings, st.Stage, st.expired)
	rule.Strict = rule.Strict && st.inputs == nil // the stages before have judged the events
	if !rule.Strict && len(rule.Expired) == 0 {
		return true
	}
	for slice, part := range partials.Parts {
		if st.window.Kind != windows.Session {
			if firstEnd, live := rule.Live(st.window, slice.Start, st.watermark); !live || firstEnd > slice.FirstEnd {
				return false
			}
			continue
		}
		for i := range part.Groups.Len() {
			session := part.Groups.Span(i)
			_, live := rule.Live(st.window, session.Start, st.watermark)
			_, expired := rule.Expired.Overlap(windows.Span{Start: session.Start, End: session.End - st.window.Size + 1})
			if !live || expired {
				return false
			}
		}
	}
	return true
}

// commit merges a batch's partials, and publishes what has closed or changed.
func (st *stage) commit(c *commit, partials *groups.Partials) error {
	st.out.c = c
	passes := []func(*commit) error{func(c *commit) error { return st.commitSlices(c, partials) }}
	switch {
	case st.inputs != nil:
		passes[0] = st.commitInputs
	case st.window.Kind == windows.Session:
		passes[0] = func(c *commit) error { return st.commitSessions(c, partials) }
	}
	if c.republish && !st.Stage.Final {
		passes = append(passes, st.republish)
	}
	if c.batch.Retry && st.refusals {
		passes = append(passes, st.retry)
	}
	// A pass may replace what the one before has published, so that must be written.
	for _, pass := range passes {
		if err := pass(c); err != nil {
			return err
		}
		if err := st.out.flush(); err != nil {
			return err
		}
	}
	return nil
}

// advance moves the watermark, and decides up to which window to publish. lastEnd
// must include the batch.
func (st *stage) advance(c *commit) {
	var idle bool
	switch {
	case st.window.Kind == windows.None:
	case st.proctime:
		st.watermark = max(st.watermark, st.endBy(min(c.clock-st.clockGrace(), st.lastEnd))-1)
	default:
		st.watermark, idle = windows.Advance(st.watermark, c.partitions(st.sources))
	}
	closed := windows.Closed(st.watermark)
	switch {
	case st.Stage.Final && st.window.Kind != windows.None && !c.report.Finished:
		closed = min(closed-st.sessionGrace(), st.firstToCome())
	case st.Stage.OnUpdate || c.report.Finished:
		closed = max(closed, st.lastEnd)
	case idle && !st.job.Settings.Strict:
		closed = max(closed, min(c.clock-st.delay, st.lastEnd))
	}
	st.published = max(st.published, st.endBy(closed))
	st.seal()
}

// seal moves a final stage's watermark past all that a flush has published, so that
// later events for those windows are late.
func (st *stage) seal() {
	if st.Stage.Final && st.window.Kind != windows.None && st.published != windows.Dawn {
		st.watermark = max(st.watermark, st.published-1+st.sessionGrace())
	}
}

// sessionGrace is how long a final stage holds a closed session back. An event at the
// watermark is in time, and joins a session that ends there.
func (st *stage) sessionGrace() int64 {
	if st.window.Kind == windows.Session {
		return 2
	}
	return 0
}

// clockGrace is how long a final stage holds back a window that the clock has passed,
// for the records that were read in it and are in the next batch.
func (st *stage) clockGrace() int64 {
	if st.Stage.Final {
		return time.Second.Milliseconds()
	}
	return 0
}

// endBy returns the last window end that isn't after t.
func (st *stage) endBy(t int64) int64 {
	switch {
	case t <= windows.Dawn/2:
		return windows.Dawn
	case st.window.Kind == windows.None || st.window.Kind == windows.Session:
		return t
	default:
		return st.window.EndAfter(t) - st.window.Stride()
	}
}

// endsIn returns the windows that end after one time and by another.
func (st *stage) endsIn(after, by int64) windows.Ends {
	return windows.Ends{First: st.window.EndAfter(after), Last: by}
}

// republish writes every retained window again, after an edit of what follows the
// GROUP BY. Those that this commit has closed are new anyway.
func (st *stage) republish(c *commit) error {
	if st.window.Kind == windows.Session {
		return st.publishStoredSessions(c, true, "published sessions", wall(st.stored.published))
	}
	return st.publishAll(c, st.endsIn(windows.Dawn, st.stored.published), true, nil)
}

func (st *stage) retrySome(c *commit, refused []origin) error {
	if st.window.Kind == windows.Session {
		return st.retrySessions(c, refused)
	}
	changes := changes{}
	for _, o := range refused {
		changes.add(o.hash, nil, windows.Ends{First: o.End, Last: o.End})
	}
	return st.correct(c, changes)
}

func (s *Store) progress() []ingest.Progress {
	progress := make([]ingest.Progress, len(s.stages))
	for i, st := range s.stages {
		progress[i] = ingest.Progress{Watermark: st.watermark, Expired: st.expired, NextSession: st.nextSession}
	}
	return progress
}
