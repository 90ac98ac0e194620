package pattern

import (
	"fmt"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/operator/ordered"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// partial is a partial match, or a complete one that waits for older ones to end. Its values are
// these, then each variable's count of rows, and then what each Reading keeps.
type partial []value.Value

const (
	ageAt      = iota // how many rows the key has had since the match began, with its first
	firstAt           // its first row's position
	lastAt            // its last row's
	variableAt        // its last row's variable
	isCompleteAt
	countsAt
)

func (p partial) age() int64               { return p[ageAt].Int() }
func (p partial) isComplete() bool         { return p[isCompleteAt].Bool() }
func (p partial) count(variable int) int64 { return p[countsAt+variable].Int() }
func (p partial) increment(position int)   { p[position] = value.Int(p[position].Int() + 1) }
func (p partial) rowsBefore(variable int) (rows int64) {
	for earlier := range variable {
		rows += p.count(earlier)
	}
	return rows
}

// program is a Spec that is ready to run.
type program struct {
	Spec
	fields     []value.Field
	columns    []operator.Column // an array for each value of a partial
	conditions []condition       // for each variable
	keepers    []keeper          // for each Reading
	required   int               // the last variable that needs a row
}

// condition is a variable's DEFINE.
type condition struct {
	eval     expr.Eval // nil if every row meets it
	readings []int     // those that it uses
}

func compile(s Spec, fields []value.Field) *program {
	p := &program{Spec: s, fields: fields}
	p.addColumn("pgweir_match_rows", value.BigIntType, "For each match that is under way after the page's last row: how many rows ago it began.")
	p.addColumn("pgweir_match_first", value.BigIntType, "The time of each match's first row, in microseconds since 1970.")
	p.addColumn("pgweir_match_last", value.BigIntType, "The time of each match's last row.")
	p.addColumn("pgweir_match_variable", value.IntType, "The variable of each match's last row, counted from 0.")
	p.addColumn("pgweir_match_complete", value.BooleanType, "Whether each match is complete, and only waits for older ones to end.")
	for i, variable := range s.Variables {
		p.addColumn(fmt.Sprintf("pgweir_match_count_%d", i), value.BigIntType, "How many rows "+variable.Name+" has in each match.")
		p.conditions = append(p.conditions, compileCondition(variable.Condition))
		if variable.Min > 0 {
			p.required = i
		}
	}
	for i, reading := range s.Readings {
		p.keepers = append(p.keepers, p.newKeeper(reading, fmt.Sprintf("a%d_%s", i+1, reading.Name)))
	}
	return p
}

func (p *program) addColumn(name string, t value.Type, comment string) {
	p.columns = append(p.columns, operator.PackedColumn(operator.Column{Name: name, Type: t, Comment: comment}))
}

func compileCondition(e *expr.Expr) (c condition) {
	if e == nil {
		return c
	}
	c.eval = expr.Compile(e)
	e.Walk(func(part *expr.Expr) {
		if part.Op == expr.OpColumn && !slices.Contains(c.readings, part.Index) {
			c.readings = append(c.readings, part.Index)
		}
	})
	return c
}

// keeper keeps in a partial match what a Reading needs of its rows.
type keeper interface {
	// begin sets up a match without rows, whose values are NULL.
	begin(p partial)
	// take adds a row of the Reading's variable, which has had so many before.
	take(p partial, row []value.Value, before int64)
	// read returns a value that lasts.
	read(p partial) (value.Value, error)
}

func (p *program) newKeeper(reading Reading, name string) keeper {
	at := len(p.columns)
	switch {
	case reading.Function == First:
		p.addColumn(name, reading.Type, "A value of one of the first rows in each match.")
		return &firstKeeper{at: at, argument: reading.Args[0], offset: int64(reading.Offset)}
	case reading.Function == Last:
		for back := range reading.Offset + 1 {
			p.addColumn(fmt.Sprintf("%s_%d", name, back), reading.Type, fmt.Sprintf("A value of the row %d before the last in each match.", back))
		}
		return &lastKeeper{at: at, argument: reading.Args[0], offset: reading.Offset}
	case aggregate.IsHolistic(reading.Function):
		return p.newListKeeper(reading, name)
	}
	layout := aggregate.NewLayout([]aggregate.Call{reading.Call}, p.fields, false)
	for _, column := range ordered.PartialColumns(layout, &reading.Call, name, "A part of "+reading.Function+" in each match.") {
		p.columns = append(p.columns, operator.PackedColumn(column))
	}
	return &aggregateKeeper{at: at, layout: layout, t: reading.Type, state: layout.NewState()}
}

type firstKeeper struct {
	at, argument int
	offset       int64
}

func (k *firstKeeper) begin(partial) {}

func (k *firstKeeper) take(p partial, row []value.Value, before int64) {
	if before == k.offset {
		p[k.at] = row[k.argument]
	}
}

func (k *firstKeeper) read(p partial) (value.Value, error) { return p[k.at], nil }

// lastKeeper keeps the values of the last rows, newest first.
type lastKeeper struct{ at, argument, offset int }

func (k *lastKeeper) begin(partial) {}

func (k *lastKeeper) take(p partial, row []value.Value, _ int64) {
	copy(p[k.at+1:], p[k.at:k.at+k.offset])
	p[k.at] = row[k.argument]
}

func (k *lastKeeper) read(p partial) (value.Value, error) { return p[k.at+k.offset], nil }

// aggregateKeeper keeps an aggregate's partials as a table would store them.
type aggregateKeeper struct {
	at     int
	layout *aggregate.Layout
	t      value.Type

	state aggregate.State
	event aggregate.Event
	out   [1]value.Value
}

func (k *aggregateKeeper) begin(p partial) {
	k.state.Clear()
	k.store(p)
}

func (k *aggregateKeeper) take(p partial, row []value.Value, before int64) {
	k.layout.Load(&k.state, p[k.at:])
	k.event = aggregate.Event{Weight: 1, Offset: before}
	k.layout.Add(&k.state, row, &k.event)
	k.store(p)
}

func (k *aggregateKeeper) store(p partial) {
	k.layout.Store(&k.state, p[k.at:])
	if k.layout.Texts > 0 {
		for i := range k.layout.Columns {
			p[k.at+i] = value.Clone(k.layout.Columns[i].Type, p[k.at+i])
		}
	}
}

func (k *aggregateKeeper) read(p partial) (value.Value, error) {
	k.layout.Load(&k.state, p[k.at:])
	err := k.layout.Results(&k.state, k.out[:])
	return value.Clone(k.t, k.out[0]), err
}

// mostListedRows limits a list or a percentile, whose values every partial match has a copy of.
const mostListedRows = 500

// listKeeper keeps a list's or a percentile's operands in each row, as an ARRAY of ROWs. That is
// NULL once there are too many.
type listKeeper struct {
	at       int
	operands []int
	gatherer *aggregate.Gatherer
	tooMany  error
}

func (p *program) newListKeeper(reading Reading, name string) *listKeeper {
	k := &listKeeper{at: len(p.columns), operands: slices.Clone(reading.Args)}
	k.tooMany = fmt.Errorf("%s in a pattern takes at most %d rows of a match", reading.Function, mostListedRows)
	call := reading.Call
	call.Args = nil
	for i := range k.operands {
		call.Args = append(call.Args, i)
	}
	if call.Filter != aggregate.NoFilter {
		k.operands = append(k.operands, call.Filter)
		call.Filter = len(call.Args)
	}
	var fields []value.Field
	for i, at := range k.operands {
		fields = append(fields, value.Field{Name: fmt.Sprint("value_", i+1), Type: p.fields[at].Type})
	}
	k.gatherer = aggregate.NewGatherer(call, fields)
	p.addColumn(name, value.ArrayType(value.RowType(fields...)), "The values of "+reading.Function+" in each match.")
	return k
}

func (k *listKeeper) begin(p partial) { p[k.at] = value.List(nil) }

func (k *listKeeper) take(p partial, row []value.Value, before int64) {
	if before >= mostListedRows {
		p[k.at] = value.Null
		return
	}
	operands := make([]value.Value, len(k.operands))
	for i, at := range k.operands {
		operands[i] = row[at]
	}
	p[k.at] = value.List(slices.Concat(p[k.at].List(), []value.Value{value.List(operands)}))
}

func (k *listKeeper) read(p partial) (value.Value, error) {
	if p[k.at].IsNull() {
		return value.Null, k.tooMany
	}
	k.gatherer.Reset()
	for _, operands := range p[k.at].List() {
		k.gatherer.Add(operands.List())
	}
	return k.gatherer.Result()
}
