package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/flow"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
)

// route is the way from one source table into one INSERT. A UNION ALL gives it
// several branches, and a record that fails in one counts in none.
type route struct {
	reading  *reading
	insert   int
	reads    []bool // for each column of the source, whether a bad value there matters
	branches []*branch
	tables   []*tableFeed // if the source is a table of changes, where the branches end
	encode   Encoder      // if the branches end in the sink, and nothing is between
	admit    expr.Eval    // the INSERT's Admit, if it has one

	rejected map[int32]error // by unit
	outcomes []outcome       // by unit
	causes   []int32         // by unit, once one is kept
	tuples   pgwire.Tuple
	writes   []Write
}

type outcome uint8

const (
	filtered outcome = iota
	counted
	overdue    // counted, although the watermark had closed its window
	partlyLate // under allowed-lateness, late for one side of a UNION ALL; it counts on the others, as in Flink
	late
	rejected
)

// newRoute returns nil if the INSERT doesn't read the source.
func (r *reading) newRoute(insert *plan.Insert) *route {
	route := &route{
		reading: r, insert: slices.Index(r.Job.Inserts, insert),
		reads: make([]bool, r.rows.Width), rejected: map[int32]error{},
	}
	var add func(flows []*plan.Flow, stage *plan.Stage)
	add = func(flows []*plan.Flow, stage *plan.Stage) {
		for _, f := range flows {
			if f.Stage != nil {
				add(f.Stage.Inputs, f.Stage)
			} else if f.Source == r.source {
				branch := r.newBranch(f, stage)
				route.branches = append(route.branches, branch)
				if f.Table != nil {
					route.feedTable(branch, f.Table)
				}
				route.markReads(f.Steps)
				r.portion.most = min(r.portion.most, flow.Portion(f.Steps))
			}
		}
	}
	add(insert.Flows, nil)
	if len(route.branches) == 0 {
		return nil
	}
	if route.branches[0].stage == nil && route.tables == nil {
		route.encode = r.NewEncoder(insert.Sink)
	}
	if insert.Admit != nil {
		route.admit = expr.Compile(insert.Admit)
	}
	route.mark(r.source.Time)
	return route
}

// markReads notes the source columns that steps use, up to the first that
// replaces the row.
func (t *route) markReads(steps []plan.Step) {
	for _, step := range steps {
		switch step := step.(type) {
		case *plan.Filter:
			t.mark(step.Condition)
		case *plan.Expand:
			t.mark(step.Time)
		case *plan.Unnest:
			t.mark(step.Expressions()...)
		case *plan.Call:
			t.mark(step.Value)
		case *plan.Lookup:
			t.mark(step.Probes...)
			t.mark(step.Condition)
		case *plan.Project:
			t.mark(step.Columns...)
			return
		}
	}
}

func (t *route) mark(list ...*expr.Expr) {
	for _, e := range list {
		if e == nil {
			continue
		}
		e.Walk(func(e *expr.Expr) {
			if e.Op == expr.OpColumn && e.Index < len(t.reads) {
				t.reads[e.Index] = true
			}
		})
	}
}

func (t *route) reset() {
	clear(t.rejected)
	t.tuples = t.tuples[:0]
	t.writes = t.writes[:0]
}

// reject keeps a unit's first error, which is the cause of any others.
func (t *route) reject(unit int32, err error) {
	if _, known := t.rejected[unit]; !known && unit >= 0 {
		t.rejected[unit] = err
	}
}

func (t *route) fail(row int32, err error) { t.reject(t.reading.unitOf[row], err) }

func (t *route) evaluate(ctx context.Context) error {
	r := t.reading
	for _, feed := range t.tables {
		feed.checkUnavailable()
	}
	for _, branch := range t.branches {
		if err := t.runSteps(ctx, branch); err != nil {
			return err
		}
		if branch.stage != nil {
			branch.prepare(t.fail)
			continue
		}
		t.admitRows(branch)
		if t.encode == nil {
			continue
		}
		if err := t.encodeRows(ctx, branch); err != nil {
			return err
		}
	}
	t.outcomes = append(t.outcomes[:0], make([]outcome, len(r.units))...)
	for unit := range t.rejected {
		t.outcomes[unit] = rejected
	}
	for unit, outcome := range t.outcomes {
		if outcome != rejected {
			r.units[unit].good = true
		}
	}
	return nil
}

// runSteps takes the portion through a branch's steps. It returns flow.ErrTooLarge if the
// portion must be smaller. A single record that becomes too much is rejected.
func (t *route) runSteps(ctx context.Context, b *branch) (err error) {
	r := t.reading
	limit := r.env.Arena.Used() + budget.Chunk
	if len(r.records) == 1 {
		limit = r.env.Arena.Used() + budget.Record
	}
	b.rows, err = b.runner.Collect(ctx, flow.Input{Rows: &r.input, Arrived: r.arrived, Fail: t.fail}, limit)
	if errors.Is(err, flow.ErrTooLarge) && len(r.records) == 1 {
		b.rows = &flow.Rows{}
		for unit := range r.units {
			t.reject(int32(unit), errRecordTooLarge)
		}
		return nil
	}
	if err == nil {
		r.madeBytes = max(r.madeBytes, b.rows.Bytes())
	}
	return err
}

var errRecordTooLarge = fmt.Errorf("the rows that the query makes of this record take more than %d MB", budget.Record/budget.Megabyte)

// admitRows drops or fails the rows for a sink that its INSERT's Admit doesn't let in.
func (t *route) admitRows(b *branch) {
	r := t.reading
	b.dropped = append(b.dropped[:0], make([]bool, len(b.rows.From))...)
	if t.admit == nil {
		return
	}
	for i, from := range b.rows.From {
		if r.rows.Weights[from] < 0 {
			continue
		}
		admitted, err := t.admit(&r.env, b.rows.Row(i))
		if err != nil {
			t.fail(from, err)
		}
		b.dropped[i] = err != nil || !admitted.Bool()
	}
}

func (t *route) encodeRows(ctx context.Context, b *branch) error {
	r := t.reading
	for i, from := range b.rows.From {
		if b.dropped[i] {
			continue
		}
		tuples, err := t.encode(ctx, &r.env, t.tuples, b.rows.Row(i), false)
		if _, ok := errors.AsType[*Blocked](err); ok {
			return err
		}
		if err != nil {
			t.fail(from, err)
			continue
		}
		t.writes = append(t.writes, Write{Tuple: tuples[len(t.tuples):], Unit: r.unitOf[from]})
		t.tuples = tuples
	}
	if len(t.branches) > 1 {
		slices.SortStableFunc(t.writes, func(a, b Write) int { return int(a.Unit - b.Unit) })
	}
	return nil
}

// fold gives every unit its outcome, under the lock.
func (t *route) fold(b *Batch) {
	if t.encode != nil {
		t.copyRows(b)
	}
	if t.branches[0].stage != nil {
		for _, branch := range t.branches {
			branch.judge(b, t.outcomes)
		}
		for _, branch := range t.branches {
			branch.fold(b, t.outcomes)
		}
	}
	t.foldTables(b)
	var counts [rejected + 1]int64
	for unit, outcome := range t.outcomes[:len(t.reading.records)] {
		counts[outcome]++
		if outcome >= partlyLate {
			t.setAside(b, int32(unit), outcome)
		}
	}
	outcomes := Counts{
		Counted: counts[counted] + counts[overdue], Overdue: counts[overdue], Filtered: counts[filtered],
		Late: counts[partlyLate] + counts[late], Rejected: counts[rejected],
	}
	b.Counts.Add(outcomes)
	b.ByInsert[t.insert].Add(outcomes)
}

func (t *route) copyRows(b *Batch) {
	copies := &b.Copies[t.insert]
	for _, write := range t.writes {
		switch t.outcomes[write.Unit] {
		case rejected:
			continue
		case filtered:
			t.outcomes[write.Unit] = counted
			copies.Records = append(copies.Records, b.keep(t.reading.placed(write.Unit)))
			copies.Serials = append(copies.Serials, b.Counts.Records+int64(t.reading.units[write.Unit].record))
		default:
		}
		copies.Writes = append(copies.Writes, Write{Tuple: b.store.Keep(write.Tuple), Unit: int32(len(copies.Records) - 1)})
	}
}
