package groupstore

import (
	"slices"
	"strconv"

	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// Aggregates is the state of some aggregate calls: a row of partials for each scope and
// group, and beside it the values that DISTINCT has seen. Where rows can be taken back, it
// also keeps the values that MIN, MAX, FIRST_VALUE and LAST_VALUE pick from. Lists and percentiles
// keep their members too, from which a Publisher makes their results.
type Aggregates struct {
	Layout   *aggregate.Layout
	Groups   *Table
	Distinct []ValueSet
	packed   []*packedSet // instead of Distinct
	picks    []pickSet
	holistic []*holisticSet
	calls    []aggregate.Call
}

// ValueSet is the values of one call's arguments, for each scope and group.
type ValueSet struct {
	*Table
	Call int
}

// AggregatesSpec describes an Aggregates.
type AggregatesSpec struct {
	Calls         []aggregate.Call
	Name, Comment string // of the table of groups
	Scope         operator.Column
	HasFirstEnd   bool
	// PacksDistinct keeps the values of DISTINCT calls in pages, and counts them in their groups.
	// Scopes must be slices that are whole windows, and no row may be taken back.
	PacksDistinct bool
}

// NewLayout arranges the partials of calls over an operator's input. Where rows can be taken
// back, floating-point sums are exact, except in the tables that stored format 1 laid out.
func NewLayout(env *operator.Env, calls []aggregate.Call) *aggregate.Layout {
	if env.AfterWindows || env.Retracts && !env.InheritsRows {
		return aggregate.NewExactLayout(calls, env.Values)
	}
	return aggregate.NewLayout(calls, env.Values, env.Retracts)
}

// NewAggregates returns the state of calls over an operator's input.
func NewAggregates(env *operator.Env, spec AggregatesSpec) *Aggregates {
	a := &Aggregates{Layout: NewLayout(env, spec.Calls), calls: spec.Calls}
	table := TableSpec{
		Name: spec.Name, Comment: spec.Comment, Scope: spec.Scope, HasFirstEnd: spec.HasFirstEnd,
		Keys: env.Keys, KeyCodec: env.KeyCodec(), Layout: a.Layout, Partials: PartialColumns(a.Layout),
	}
	a.Groups = NewTable(env.Store, table)

	if spec.PacksDistinct {
		a.packed = newPackedSets(env, spec, a.Layout)
	} else {
		a.addValueSets(env, table)
	}
	if env.Retracts {
		for i, pick := range a.Layout.Picks() {
			a.picks = append(a.picks, newPickSet(env, spec, i+1, pick))
		}
	}
	for _, call := range a.Layout.Holistic {
		a.addHolistic(env, spec, call)
	}
	return a
}

// addHolistic gives a call a set of members. Percentiles of the same values share one.
func (a *Aggregates) addHolistic(env *operator.Env, spec AggregatesSpec, call *aggregate.Holistic) {
	at := slices.IndexFunc(a.holistic, func(set *holisticSet) bool { return set.call.SharesValues(call) })
	if at < 0 {
		at = len(a.holistic)
		a.holistic = append(a.holistic, newHolisticSet(env, spec, at+1, call))
	}
	if set := a.holistic[at]; call.IsPercentile() {
		set.percentiles = append(set.percentiles, call)
		set.percentages = append(set.percentages, call.Options.Percentages...)
	}
}

// addValueSets gives each DISTINCT call a table like that of the groups, with a row for each value.
func (a *Aggregates) addValueSets(env *operator.Env, table TableSpec) {
	// How often a value occurs matters only if it can be taken back.
	table.Layout = CountOnly
	table.Partials = nil
	if env.Retracts {
		table.Partials = PartialColumns(CountOnly)
	}
	for i, call := range a.Layout.Distinct {
		table.Name = "distinct" + strconv.Itoa(i+1)
		table.Comment = "The values of " + a.calls[call].Name
		table.Members = operator.ValueColumns(argumentFields(a.calls[call], env.Values), "A value of %s.")
		a.Distinct = append(a.Distinct, ValueSet{NewTable(env.Store, table), call})
	}
}

func argumentFields(call aggregate.Call, values []value.Field) (fields []value.Field) {
	for _, position := range call.Args {
		fields = append(fields, values[position])
	}
	return fields
}

// Declared lists Tables, and then the tables of pages.
func (a *Aggregates) Declared() (tables []*operator.Table) {
	for _, table := range a.Tables() {
		tables = append(tables, table.Table)
	}
	for _, set := range a.packed {
		tables = append(tables, set.Table)
	}
	return tables
}

// Tables lists the table of groups, then those of Distinct, then the rest. A Part has a
// delta for each.
func (a *Aggregates) Tables() []*Table {
	tables := append([]*Table{a.Groups}, a.valueTables()...)
	for _, set := range a.holistic {
		if set.anchors != nil {
			tables = append(tables, set.anchors)
		}
	}
	return tables
}

// valueTables lists the tables whose deltas are merged. Those of anchors never are: an anchor
// holds only in the scope that it was made in.
func (a *Aggregates) valueTables() (tables []*Table) {
	for _, set := range a.Distinct {
		tables = append(tables, set.Table)
	}
	for _, set := range a.picks {
		tables = append(tables, set.Table)
	}
	for _, set := range a.holistic {
		tables = append(tables, set.Table)
	}
	return tables
}

// holisticAt returns the position, among a Part's Values, of the numbered holistic set.
func (a *Aggregates) holisticAt(number int) int { return len(a.Distinct) + len(a.picks) + number }

// DistinctChanged hears of a change to how often a value of the numbered set occurs in a
// scope. It must not use the Store.
type DistinctChanged func(set int, part *Part, delta *Delta, entry int, before, after int64)

// Merge adds parts to the state. Give each its stored counts first.
func (a *Aggregates) Merge(parts []*Part, changed DistinctChanged) error {
	byScope := map[Scope]*Part{}
	for _, part := range parts {
		byScope[part.Groups.Scope] = part
	}
	for i, set := range a.holistic {
		if err := set.recountAnchors(parts, a.holisticAt(i)); err != nil {
			return err
		}
	}
	for i, set := range a.packed {
		if err := set.merge(parts, i, a.Groups); err != nil {
			return err
		}
	}
	for i, table := range a.valueTables() {
		var counted CountChanged
		if i < len(a.Distinct) {
			counted = func(delta *Delta, entry int, before, after int64) {
				changed(i, byScope[delta.Scope], delta, entry, before, after)
			}
		}
		if err := table.Merge(eachDelta(parts, func(p *Part) *Delta { return p.Values[i] }), counted); err != nil {
			return err
		}
	}
	return a.mergeGroups(eachDelta(parts, func(p *Part) *Delta { return p.Groups }))
}

func eachDelta(parts []*Part, of func(*Part) *Delta) []*Delta {
	deltas := make([]*Delta, len(parts))
	for i, part := range parts {
		deltas[i] = of(part)
	}
	return deltas
}

// CountInGroups returns the DistinctChanged that keeps each DISTINCT call's partial up to
// date in its group. That is right where a result comes from one scope alone.
func (a *Aggregates) CountInGroups() DistinctChanged {
	var (
		key       []byte
		state     aggregate.State
		arguments []value.Value
	)
	return func(set int, part *Part, delta *Delta, entry int, before, after int64) {
		weight := min(max(after, 0), 1) - min(max(before, 0), 1)
		if weight == 0 {
			return
		}
		values := a.Distinct[set]
		key = delta.Key(key[:0], entry)
		group, member := values.SplitKey(key)
		arguments = slices.Grow(arguments[:0], len(values.entryCodec))[:len(values.entryCodec)]
		values.DecodeMember(member, arguments)
		part.Groups.State(part.Groups.Find(group), &state)
		a.Layout.AddDistinct(&state, values.Call, arguments[0], weight)
	}
}
