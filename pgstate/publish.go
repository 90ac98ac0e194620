package pgstate

import (
	"errors"

	"pgweir/internal/flow"
	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// origin is what a published row was made from: a stage's window, and the groups in
// it that share a hash. Rows are replaced an origin at a time.
type origin struct {
	windows.Span
	hash      int64
	stage     int
	key       []byte // of the row's own group
	corrected bool   // the window had been published before
	replaces  bool   // so had a row of this group
}

func (o origin) columns() []value.Value {
	return []value.Value{value.Int(int64(o.stage)), stamp(o.Start), stamp(o.End), value.Int(o.hash)}
}

// outlet is where a stage's rows go: a sink, or a later stage.
type outlet interface {
	// clear removes what an origin has published. head is the start of one of its
	// rows: the window's columns and the keys.
	clear(c *commit, env *expr.Env, o origin, head []value.Value) error
	// put adds a row. Its error is the row's fault, unless it is *ingest.Blocked.
	put(c *commit, env *expr.Env, o origin, row []value.Value) error
	full() bool
	// flush does the clears and then the puts. It tells p of each row's fate.
	flush(c *commit, p *publisher) error
}

// publisher finishes a stage's groups and takes them through the steps after the
// GROUP BY. Its first error is kept for pause or flush to return.
type publisher struct {
	st      *stage
	c       *commit
	outlet  outlet
	runner  *flow.Runner
	clock   *flow.Clock
	portion int
	env     expr.Env
	err     error

	rows    flow.Rows // waiting for the steps
	origins []origin  // for each
	row     []value.Value
	window  windows.Span
	keys    pgwire.Store
	pending int // origins cleared and rows refused since the last flush

	cleared []origin // kept only if the stage has refused rows
	refused []refusal
}

func (s *Store) newPublisher(st *stage, f *plan.Flow, out outlet) *publisher {
	p := &publisher{st: st, outlet: out, portion: flow.Portion(f.Steps), env: expr.Env{Zone: s.job.Settings.Zone}}
	p.runner, p.clock = flow.NewRunner(f.Steps, &p.env, s.lookups.tables), flow.NewClock(st.Stage.Time, p.env.Zone)
	width := plan.WindowColumns + len(st.Key) + len(st.Stage.Aggregates)
	if st.Stage.Rank != nil {
		width += len(st.Stage.Values) + 1
	}
	p.row = make([]value.Value, width)
	p.rows.Reset(width)
	return p
}

// start fills in the window's columns and the keys, and returns the rest of the row.
func (p *publisher) start(o *origin, key []byte) []value.Value {
	o.stage, o.key = p.st.Stage.Number, p.keys.Keep(key)
	if o.Span != p.window {
		p.window = o.Span
		*(*[plan.WindowColumns]value.Value)(p.row) = p.clock.Columns(o.Span)
	}
	p.st.Key.Decode(o.key, p.row[plan.WindowColumns:])
	return p.row[plan.WindowColumns+len(p.st.Key):]
}

// clear removes the rows that an origin published earlier.
func (p *publisher) clear(o origin, key []byte) {
	p.start(&o, key)
	p.pending++
	if p.st.refusals {
		p.cleared = append(p.cleared, o)
	}
	p.fail(p.outlet.clear(p.c, &p.env, o, p.row))
}

// replace publishes a group, in place of its earlier row if it may have one.
func (p *publisher) replace(o origin, key []byte, state *aggregate.State) {
	if p.st.isFinal(o) {
		return
	}
	if o.corrected {
		p.clear(o, key)
	}
	p.group(o, key, state)
}

// group publishes a group, unless it has no rows.
func (p *publisher) group(o origin, key []byte, state *aggregate.State) {
	if state.Rows() <= 0 {
		return
	}
	results := p.start(&o, key)
	if err := p.st.Layout.Results(state, results); err != nil {
		p.refuse(o, err.Error())
		return
	}
	for i := range results {
		// The state may be reused before the row has been through the steps.
		if p.st.Layout.Texts > 0 && p.st.Stage.Aggregates[i].Type.IsText() && !results[i].IsNull() {
			results[i] = p.env.Arena.Keep(append(p.env.Arena.Buffer(len(results[i].Text())), results[i].Text()...))
		}
	}
	p.add(o)
}

// ranked publishes a row of a Top-N.
func (p *publisher) ranked(o origin, key []byte, values []value.Value, number int) {
	rest := p.start(&o, key)
	rest[copy(rest, values)] = value.Int(int64(number))
	p.add(o)
}

func (p *publisher) add(o origin) {
	p.rows.Add(int32(len(p.origins)), p.row)
	if p.origins = append(p.origins, o); len(p.origins) >= p.portion {
		p.drain()
	}
}

// drain takes the waiting rows through the steps and into the outlet.
func (p *publisher) drain() {
	if p.err == nil && len(p.origins) > 0 {
		p.env.Now = p.c.batch.Cut.UnixMicro()
		rows, err := p.run()
		for i := 0; err == nil && i < len(rows.From); i++ {
			o := p.origins[rows.From[i]]
			if fault := p.outlet.put(p.c, &p.env, o, rows.Row(i)); blocked(fault) {
				err = fault
			} else if fault != nil {
				p.refuse(o, fault.Error())
			}
		}
		p.fail(err)
	}
	p.rows.Reset(p.rows.Width)
	p.origins = p.origins[:0]
	p.env.Arena.Reset()
}

// run takes the waiting rows through the steps. A lookup join may take longer than
// Postgres lets the transaction idle.
func (p *publisher) run() (rows *flow.Rows, err error) {
	refuse := func(from int32, err error) { p.refuse(p.origins[from], err.Error()) }
	err = p.c.keepAlive(func() error {
		rows, err = p.runner.Run(p.c.ctx, &p.rows, p.c.batch.Cut, refuse)
		return err
	})
	return rows, err
}

func blocked(err error) bool {
	_, ok := errors.AsType[*ingest.Blocked](err)
	return ok
}

func (p *publisher) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// wrote counts a row that has reached a sink.
func (p *publisher) wrote(o origin) {
	if p.corrects(o) {
		p.c.report.Corrected++
	} else {
		p.c.report.Published++
	}
}

// corrects reports whether a row takes the place of one that had been published.
func (p *publisher) corrects(o origin) bool { return o.replaces }

// pause flushes if enough is waiting. Once an origin has been cleared, all its rows
// must be given before the next pause.
func (p *publisher) pause() error {
	if p.err == nil && (p.outlet.full() || p.pending >= chunkRows || p.keys.Bytes >= chunkBytes) {
		return p.flush()
	}
	return p.err
}

// flush writes all that is waiting.
func (p *publisher) flush() error {
	if p.drain(); p.err == nil {
		p.fail(p.outlet.flush(p.c, p))
	}
	if p.err == nil {
		p.fail(p.storeRefusals())
	}
	p.cleared, p.refused, p.keys, p.pending = p.cleared[:0], p.refused[:0], pgwire.Store{}, 0
	return p.err
}
