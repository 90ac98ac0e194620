package plan

import (
	"maps"
	"slices"

	"pgweir/internal/operator/temporal"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// temporalInput is the flows of a temporal join's stage: the stream's, the versions', and for a
// table of changes the deletions'.
type temporalInput struct {
	*orderedInput
	roles []temporal.Role // of each flow
}

func (n *temporalNode) lower(p *planner, need columnSet, _ bool) ([]*flowDraft, error) {
	v := n.versions
	ofStream := need.below(n.width)
	ofVersion := columnSet{}
	for at := range need {
		if n.width <= at && at < n.width+len(v.columns) {
			ofVersion[at-n.width] = true
		}
	}
	in, err := n.lowerSides(p, maps.Clone(ofStream), maps.Clone(ofVersion))
	if err != nil {
		return nil, err
	}
	spec, err := n.order(in)
	if err != nil {
		return nil, err
	}
	places := map[int]int{} // by position in the node's row: that in the stage's
	for _, at := range slices.Sorted(maps.Keys(ofStream)) {
		places[at] = in.carryFromStream(in.only(temporal.Probe, func(i int) *expr.Expr { return in.flows[i].columns[at] }))
	}
	for _, at := range slices.Sorted(maps.Keys(ofVersion)) {
		own := in.sideValue(in.only(temporal.Version, func(i int) *expr.Expr { return in.flows[i].columns[at] }), temporal.Version)
		spec.Version = append(spec.Version, own)
		places[n.width+at] = len(in.keys) + own
	}
	slices.Sort(spec.Version)
	spec.Version = slices.Compact(spec.Version)
	stage, err := in.newStage()
	if err != nil {
		return nil, err
	}
	stage.Operator = spec
	stage.title = "temporal join" + in.describe(stage)
	if n.keepsUnmatched {
		stage.title = "left " + stage.title
	}
	if len(stage.Keys) > 0 {
		stage.GrowsForGood = "the newest version of each key"
	}
	stage.row = p.newColumns(spec.Columns(&stage.Shape))

	out := &flowDraft{stage: stage, columns: make([]*expr.Expr, n.width+len(v.columns), n.width+len(v.columns)+1)}
	for at, place := range places {
		out.columns[at] = stage.row[place]
	}
	out.columns = append(out.columns, stage.row[len(stage.row)-1])
	return []*flowDraft{out}, nil
}

// lowerSides lowers the stream and the versions, with some of their columns.
func (n *temporalNode) lowerSides(p *planner, ofStream, ofVersion columnSet) (*temporalInput, error) {
	v := n.versions
	streams, err := p.lower(n.stream, ofStream.add(n.streamKeys...).add(n.asOf))
	if err != nil {
		return nil, err
	}
	ofVersion.add(n.versionKeys...)
	if v.time != nil {
		ofVersion.add(v.time)
	}
	if v.latest != nil {
		ofVersion.add(v.latest.orderBy...)
	}
	// A version whose key is NULL matches nothing, and so a row with such a key finds none.
	hasKey, err := tryEach(n.versionKeys, func(key *expr.Expr) (*expr.Expr, error) { return p.callFunction(n.pos, "IS NOT NULL", key) })
	if err != nil {
		return nil, err
	}
	in := &temporalInput{roles: slices.Repeat([]temporal.Role{temporal.Probe}, len(streams))}
	flows := streams
	for _, role := range []temporal.Role{temporal.Version, temporal.Deletion} {
		if role == temporal.Deletion && v.changes == nil {
			break
		}
		own, err := p.lower(&filterNode{v.input, hasKey}, maps.Clone(ofVersion))
		if err != nil {
			return nil, err
		}
		if err := n.checkVersions(p, own, role); err != nil {
			return nil, err
		}
		flows = append(flows, own...)
		in.roles = append(in.roles, slices.Repeat([]temporal.Role{role}, len(own))...)
	}
	in.orderedInput = &orderedInput{planner: p, flows: flows}
	keys := make([]term, len(n.streamKeys))
	for i := range keys {
		keys[i], err = in.bothSides(n.streamKeys[i], n.versionKeys[i])
		if err != nil {
			return nil, err
		}
	}
	in.orderedInput = p.newOrderedInput(flows, keys, n.time)
	return in, nil
}

// checkVersions refuses flows whose rows are no versions. It limits those of a table of changes to one role.
func (n *temporalNode) checkVersions(p *planner, flows []*flowDraft, role temporal.Role) (err error) {
	v := n.versions
	changesInPlace := func(f *flowDraft) bool { return f.updates() || f.source != nil && f.source.Retracts }
	if !v.hasKey && slices.ContainsFunc(flows, changesInPlace) {
		return n.pos.Errorf("a temporal join with rows that are updated is supported only for a table with a PRIMARY KEY, or a view that keeps each key's last row; " +
			"remove FOR SYSTEM_TIME AS OF to join the rows as they stand")
	}
	if v.changes == nil {
		return nil
	}
	condition := v.changes.isDeletion
	if role == temporal.Version {
		condition, err = p.callFunction(n.pos, "NOT", condition)
	}
	flows[0].steps = slices.Insert(flows[0].steps, 0, stepDraft{Step: &Filter{condition}})
	return err
}

// order gives the stage's input its order: the time, the role, and what says which of two versions is the later.
func (n *temporalNode) order(in *temporalInput) (spec temporal.Spec, err error) {
	v := n.versions
	spec = temporal.Spec{Precedence: temporal.None, Sequence: temporal.None, KeepsUnmatched: n.keepsUnmatched}
	times, err := n.times(in)
	if err != nil {
		return spec, err
	}
	in.orderBy(times[0], ascending)
	roles := term(each(in.roles, func(role temporal.Role) *expr.Expr { return expr.Literal(value.Int(int64(role)), value.TinyIntType) }))
	spec.Role = in.addValue("role", roles)
	in.orderBy(roles, ascending)
	for _, tie := range times[1:] {
		in.orderVersionsBy(in.only(temporal.Version, func(i int) *expr.Expr { return tie[i] }), ascending)
	}
	if v.changes != nil {
		sequence := in.only(temporal.Version, func(int) *expr.Expr { return v.changes.sequence })
		sequence[len(sequence)-1] = v.changes.sequence
		spec.Sequence = in.orderVersionsBy(sequence, ascending)
		spec.Version = append(spec.Version, spec.Sequence)
	}
	if v.latest != nil {
		for i, item := range v.latest.orderBy {
			own, err := in.ofVersions(item)
			if err != nil {
				return spec, err
			}
			switch direction := v.latest.directions[i]; {
			case i > 0: // the row that the view puts first comes last
				in.orderVersionsBy(own, syntax.Order{Descending: !direction.Descending, NullsFirst: !direction.NullsFirst})
			case n.time == processingTime && v.time != nil:
				spec.Precedence = in.orderVersionsBy(own, ascending)
				spec.Version = append(spec.Version, spec.Precedence)
			}
		}
	}
	spec.Order = in.order
	return spec, nil
}

// times returns the time of each side's rows, and then what breaks its ties.
func (n *temporalNode) times(in *temporalInput) ([]term, error) {
	versionTime := n.versions.time
	if n.time == processingTime {
		var err error
		versionTime, err = in.callFunction(n.pos, "PROCTIME")
		if err != nil {
			return nil, err
		}
	}
	common := value.Type{Kind: n.asOf.Type.Kind, Precision: max(n.asOf.Type.Precision, versionTime.Type.Precision)}
	sides, err := castAll(common, n.asOf, versionTime)
	if err != nil {
		return nil, err
	}
	time, err := in.bothSides(sides[0], sides[1])
	if err != nil || n.time == eventTime {
		return []term{time}, err
	}
	items, err := in.arrivalOrder(in.flows, time)
	if changes := n.versions.changes; err == nil && changes != nil && changes.CDC != nil && !in.rowsAreFinal {
		err = in.backdateSnapshot(items[0], items[len(items)-1])
	}
	return items, err
}

// backdateSnapshot makes the rows of a Postgres table's snapshot hold from the beginning, and not
// only for messages that are sent after the job has first started. Those rows have the offset 0.
func (in *temporalInput) backdateSnapshot(time, offset term) error {
	at := slices.Index(in.roles, temporal.Version)
	isInSnapshot, err := in.callFunction(in.insertPos, "=", offset[at], expr.Literal(value.Int(0), value.BigIntType))
	if err != nil {
		return err
	}
	time[at], err = in.callFunction(in.insertPos, "CASE", isInSnapshot, expr.Literal(value.Int(0), time[at].Type), time[at])
	return err
}

// bothSides returns a term that is one expression in the stream's flows, and another in the table's.
func (in *temporalInput) bothSides(ofStream, ofTable *expr.Expr) (t term, err error) {
	t = make(term, len(in.flows))
	for i, f := range in.flows {
		e := ofTable
		if in.roles[i] == temporal.Probe {
			e = ofStream
		}
		t[i], err = in.inline(e, f.columns)
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

// ofVersions returns a term that is an expression in the versions' flows, and NULL in the others.
func (in *temporalInput) ofVersions(e *expr.Expr) (term, error) {
	t, err := in.bothSides(expr.Literal(value.Null, e.Type), e)
	if err != nil {
		return nil, err
	}
	return in.only(temporal.Version, func(i int) *expr.Expr { return t[i] }), nil
}

// only returns a term that has values in the flows of one role, and is NULL in the others.
func (in *temporalInput) only(role temporal.Role, valueIn func(flow int) *expr.Expr) term {
	null := expr.Literal(value.Null, valueIn(slices.Index(in.roles, role)).Type)
	t := make(term, len(in.flows))
	for i := range t {
		t[i] = null
		if in.roles[i] == role {
			t[i] = valueIn(i)
		}
	}
	return t
}

// sideValue is value for a term that is NULL but in the flows of a role, and is named after those.
func (in *temporalInput) sideValue(t term, role temporal.Role) int {
	at := in.value(t)
	in.values[at].label = in.outline(t[slices.Index(in.roles, role)])
	return at
}

// orderVersionsBy adds an item to the order, and returns its position among the Values.
func (in *temporalInput) orderVersionsBy(t term, direction syntax.Order) int {
	at := in.sideValue(t, temporal.Version)
	in.orderBy(t, direction)
	return at
}

// carryFromStream is carry for a column of the stream. A key or the time serves if it is the same there.
func (in *temporalInput) carryFromStream(t term) int {
	streams := slices.Index(in.roles, temporal.Version)
	for _, shared := range append(slices.Clone(in.keys), in.values[0]) {
		if shared.term[:streams].equal(t[:streams]) {
			return in.carry(shared.term)
		}
	}
	return len(in.keys) + in.sideValue(t, temporal.Probe)
}
