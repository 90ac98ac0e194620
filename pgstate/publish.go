package pgstate

import (
	"errors"

	"pgweir/internal/budget"
	"pgweir/internal/ingest"
	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

type origin = operator.Origin

// outlet is a way of correcting a sink's rows: by their key, or through a ledger.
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

// outletIsFull leaves room for a whole chunk from an operator, whose puts should be
// written together with the clears that they make up for.
func outletIsFull(rows, bytes int) bool { return budget.ChunkIsFull(rows/2, bytes/2) }

// sinkOutlet is a dataflow.Outlet.
type sinkOutlet struct {
	st     *stage
	outlet outlet
	ledger *ledger // nil if the sink has none
	groups *operator.GroupColumns
	head   []value.Value
}

func (s *sinkOutlet) Withdraw(env *expr.Env, o origin) error {
	s.head = s.groups.Append(s.head[:0], o)
	return s.outlet.clear(s.st.store.c, env, o, s.head)
}

func (s *sinkOutlet) Put(env *expr.Env, o origin, row []value.Value) error {
	err := s.outlet.put(s.st.store.c, env, o, row)
	if err != nil && !blocked(err) {
		s.st.publisher.Refuse(o, err.Error())
		return nil
	}
	return err
}

func (s *sinkOutlet) Full() bool   { return s.outlet.full() }
func (s *sinkOutlet) Flush() error { return s.outlet.flush(s.st.store.c, s.st.publisher) }

func (s *sinkOutlet) Forget(ends []windows.Span, limit int) (err error) {
	if s.ledger == nil {
		return nil
	}
	starts, afters := bounds(windows.Union(ends))
	// The stage forgets its slices now, so nothing would bring a later commit back here.
	for deleted := int64(limit); deleted == int64(limit) && err == nil; {
		deleted, err = s.st.store.c.exec(s.ledger.sql("purge ledger"), starts, afters, limit, s.st.Stage.Number)
	}
	return err
}

func blocked(err error) bool {
	_, ok := errors.AsType[*ingest.Blocked](err)
	return ok
}

// publisher counts the rows of a stage that reach a sink, and records those that are
// refused. It is a dataflow.Refusals.
type publisher struct {
	st      *stage
	lifted  []origin
	refused []refusal
}

// wrote counts a row that has reached a sink.
func (p *publisher) wrote(o origin) {
	if o.Replaces {
		p.st.store.c.report.Corrected++
	} else {
		p.st.store.c.report.Published++
	}
}
