package plan

import (
	"math"
	"slices"

	"pgweir/internal/operator/over"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

// overCall is a function with an OVER clause.
type overCall struct {
	aggregateCall
	ordering
	frame over.Frame
}

// overNode computes a SELECT's calls with OVER: its input's row, then their results.
type overNode struct {
	input   node
	columns []column // of the input
	calls   []*overCall
}

// firstOverColumn stands for a SELECT's first overCall until attachOver. The others count down from it.
const firstOverColumn = -100_000

// windowCall binds a function that has or needs an OVER clause.
func (s *scope) windowCall(e *syntax.Expr) (*expr.Expr, error) {
	if e.Over != nil && s.selection != nil {
		if s.selection.inOver {
			return nil, e.Errorf("one function with OVER can't stand in another; select it in a subquery")
		}
		call := *e
		var err error
		call.Over, err = resolveWindow(e.Over, s.selection.windows)
		if err != nil {
			return nil, err
		}
		e = &call
	}
	if slices.Contains(rankingFunctions[:], e.Text) {
		return s.ranking(e)
	}
	return s.overCall(e)
}

// resolveWindow completes an OVER clause from the named window that it builds on.
func resolveWindow(own *syntax.Over, named []syntax.NamedWindow) (*syntax.Over, error) {
	if own.Base == nil {
		return own, nil
	}
	names := each(named, func(w syntax.NamedWindow) string { return w.Name.Text })
	at := slices.Index(names, own.Base.Text)
	switch {
	case at < 0:
		return nil, own.Base.Errorf("there is no window named %s%s; define it after HAVING, as in WINDOW %[1]s AS (PARTITION BY ... ORDER BY ...)",
			own.Base.Text, suggest.Hint(own.Base.Text, names))
	case slices.Contains(names[at+1:], own.Base.Text):
		return nil, own.Base.Errorf("there are several windows named %s; rename one", own.Base.Text)
	}
	base, err := resolveWindow(named[at].Over, slices.Delete(slices.Clone(named), at, at+1))
	if err != nil {
		return nil, err
	}
	if own.Partition != nil || own.Order != nil && base.Order != nil || own.Frame != nil && base.Frame != nil {
		return nil, own.Errorf("a window that builds on %s can only add an ORDER BY or a frame that %[1]s lacks", own.Base.Text)
	}
	resolved := *base
	resolved.Pos = own.Pos
	resolved.Order = slices.Concat(base.Order, own.Order)
	if own.Frame != nil {
		resolved.Frame = own.Frame
	}
	return &resolved, nil
}

// overCall binds a function with an OVER clause that names no window.
func (s *scope) overCall(e *syntax.Expr) (_ *expr.Expr, err error) {
	sel := s.selection
	switch {
	case e.Over == nil:
		return nil, e.Errorf("write %s(...) OVER (PARTITION BY ... ORDER BY ...)", e.Text)
	case sel == nil || s.clause == "HAVING":
		return nil, e.Errorf("OVER can't stand in %s; select it in a subquery and filter outside that, or use QUALIFY", s.clause)
	case e.Over.Order == nil:
		return nil, e.Over.Errorf("OVER without ORDER BY is not supported; order by the event time, or join the rows to a GROUP BY of them")
	case len(sel.over.calls) == maxColumns:
		return nil, e.Errorf("a query can have at most %d functions with OVER", maxColumns)
	}
	sel.inOver = true
	defer func() { sel.inOver = false }()
	call := &overCall{aggregateCall: aggregateCall{pos: e.Pos, function: e.Text}}
	call.ordering, err = s.bindOrdering(e.Over.Partition, e.Over.Order)
	if err != nil {
		return nil, err
	}
	if err := s.bindOverFunction(call, e); err != nil {
		return nil, err
	}
	sel.over.calls = append(sel.over.calls, call)
	return expr.Column(firstOverColumn+1-len(sel.over.calls), e.Text, call.typ), nil
}

// bindOverFunction gives a call its arguments, its type and its frame.
func (s *scope) bindOverFunction(call *overCall, e *syntax.Expr) (err error) {
	switch {
	case slices.Contains(rankingFunctions[:], e.Text):
		call.setRanking(e.Text)
		return nil
	case e.Text == over.Lag || e.Text == over.Lead:
		return s.bindLagOrLead(call, e)
	case aggregate.Exists(e.Text):
		call.aggregateCall, err = s.bindAggregate(e, s)
		if err != nil {
			return err
		}
		call.frame, err = s.bindFrame(e.Over.Frame, &call.ordering)
		return err
	case slices.Contains([]string{"NTILE", "CUME_DIST", "PERCENT_RANK", "NTH_VALUE"}, e.Text):
		return e.Errorf("%s is not supported, since on a stream a partition never ends; there are ROW_NUMBER, RANK, DENSE_RANK, LAG and LEAD", e.Text)
	default:
		return e.Errorf("OVER is for aggregates, ranks, LAG and LEAD, and %s is none of them%s", e.Text, suggest.Hint(e.Text, aggregate.Names()))
	}
}

func (c *overCall) setRanking(function string) {
	c.function = function
	c.typ = value.BigIntType
	c.frame = over.Frame{Preceding: over.Unbounded}
	if function == "ROW_NUMBER" {
		c.function = "COUNT"
		c.frame.Rows = true
	}
}

// bindLagOrLead binds LAG(value, offset, default) or LEAD. Neither heeds the window's frame.
func (s *scope) bindLagOrLead(call *overCall, e *syntax.Expr) (err error) {
	if len(e.Args) < 1 || len(e.Args) > 3 || e.Distinct || e.Filter != nil {
		return e.Errorf("write %s(value), %[1]s(value, offset) or %[1]s(value, offset, default)", e.Text)
	}
	call.frame = over.Frame{Rows: true, Preceding: 1}
	operands := e.Args
	if len(operands) > 1 {
		call.frame.Preceding, err = s.constantCount(operands[1], "the offset of "+e.Text)
		if err != nil {
			return err
		}
		operands = slices.Delete(slices.Clone(operands), 1, 2)
	}
	call.args, err = tryEach(operands, s.bind)
	if err != nil {
		return err
	}
	first, last := call.args[0].Type, call.args[len(call.args)-1].Type
	var ok bool
	call.typ, ok = expr.CommonType(first, last)
	if !ok {
		return e.Errorf("the value of %s is %s, but its default is %s; CAST one", e.Text, first, last)
	}
	call.args, err = castAll(call.typ, call.args...)
	if err != nil {
		return s.typeError(e.Pos, err)
	}
	return nil
}

// constantCount binds a constant whole number that isn't negative.
func (s *scope) constantCount(e *syntax.Expr, what string) (int64, error) {
	bound, err := s.bind(e)
	if err != nil {
		return 0, err
	}
	if bound.Op != expr.OpLiteral || !bound.Type.IsInteger() || bound.Value.IsNull() || bound.Value.Int() < 0 {
		return 0, e.Errorf("%s must be a constant whole number, 0 or more", what)
	}
	return min(bound.Value.Int(), math.MaxInt64-1), nil
}

// bindFrame binds the ROWS or RANGE of a window, which may be missing.
func (s *scope) bindFrame(f *syntax.Frame, o *ordering) (frame over.Frame, err error) {
	if f == nil {
		return over.Frame{Preceding: over.Unbounded}, nil
	}
	if f.End.Direction != "CURRENT" || f.Start.Direction == "FOLLOWING" {
		return frame, f.Errorf("a frame that doesn't end at the CURRENT ROW is not supported; write BETWEEN ... PRECEDING AND CURRENT ROW, or use LEAD or LAG")
	}
	frame.Rows = f.Rows
	switch orderType := o.orderBy[0].Type; {
	case f.Start.Direction == "PRECEDING" && f.Start.Distance == nil:
		frame.Preceding = over.Unbounded
	case !f.Rows && (len(o.orderBy) > 1 || !orderType.IsTimestamp() && !orderType.IsInteger()):
		err = f.Errorf("a RANGE that isn't UNBOUNDED needs an ORDER BY of one timestamp or integer; or use ROWS")
	case f.Start.Distance == nil:
	case f.Rows || orderType.IsInteger():
		frame.Preceding, err = s.constantCount(f.Start.Distance, "the distance before PRECEDING")
	default:
		frame.Preceding, err = s.scope(nil, "RANGE").interval(f.Start.Distance)
		if frame.Preceding < 0 {
			err = f.Start.Distance.Errorf("the interval before PRECEDING can't be negative")
		}
	}
	return frame, err
}

// regroup rewrites the calls' expressions, which are over the input, into ones over a group's row.
func (n *overNode) regroup(sel *selection) error {
	for _, call := range n.calls {
		operands := call.operands()
		if err := sel.regroup([][]*expr.Expr{call.partition, call.orderBy, operands}); err != nil {
			return err
		}
		call.args = operands[:len(call.args)]
		if call.filter != nil {
			call.filter = operands[len(call.args)]
		}
	}
	return nil
}

// attachOver puts the calls with OVER on top of some rows, and points expressions at their results.
func (sel *selection) attachOver(rows *relation, lists ...[]*expr.Expr) *relation {
	n := &sel.over
	if n.calls == nil {
		return rows
	}
	if sel.rank != nil {
		lists = append(lists, sel.rank.partition, sel.rank.orderBy)
	}
	n.input = rows.node
	n.columns = rows.columns
	columns := slices.Clone(rows.columns)
	for i := range columns {
		columns[i].rank = nil
		// A row comes in step with the watermark only where every call waits for that.
		isLost := func(call *overCall) bool { return call.timeAttribute(n.columns) != eventTime }
		if columns[i].timeAttribute == eventTime && slices.ContainsFunc(n.calls, isLost) {
			columns[i].timeAttribute = noTimeAttribute
		}
	}
	for _, call := range n.calls {
		columns = append(columns, column{name: call.function, typ: call.typ})
	}
	for _, list := range lists {
		for i, e := range list {
			list[i] = substitute(e, func(c *expr.Expr) *expr.Expr {
				if c.Index > firstOverColumn {
					return nil
				}
				return expr.Column(len(n.columns)+firstOverColumn-c.Index, c.Name, c.Type)
			})
		}
	}
	return &relation{n, columns}
}
