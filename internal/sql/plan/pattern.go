package plan

import (
	"fmt"
	"slices"

	"pgweir/internal/operator/pattern"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

// patternNode is a MATCH_RECOGNIZE: its PARTITION BY, then what it reads of each match.
type patternNode struct {
	ordering
	input     node
	columns   []column // of the input
	variables []pattern.Variable
	readings  []patternReading
	skip      pattern.Skip
	within    int64 // in microseconds
}

const maxPatternVariables = 100

// matchRecognize binds a MATCH_RECOGNIZE.
func (p *planner) matchRecognize(m *syntax.Match, n *names) (*relation, error) {
	rows, err := p.from(m.Input, n)
	if err != nil {
		return nil, err
	}
	node := &patternNode{input: rows.node, columns: rows.columns}
	node.ordering, err = p.scope(rows.columns, "MATCH_RECOGNIZE").bindOrdering(m.Partition, m.Order)
	if err != nil {
		return nil, err
	}
	if node.timeAttribute(rows.columns) == noTimeAttribute {
		return nil, m.Order[0].Expr.Errorf("MATCH_RECOGNIZE must be ordered by time, ascending; begin its ORDER BY with the WATERMARK column, or with a column AS PROCTIME()")
	}
	for _, bind := range []func(*planner, *syntax.Match) error{node.bindPattern, node.bindSkip, node.bindConditions} {
		if err := bind(p, m); err != nil {
			return nil, err
		}
	}
	return node.bindOutput(p, m)
}

func (n *patternNode) variableNames() []string {
	return each(n.variables, func(v pattern.Variable) string { return v.Name })
}

// variable returns the position of a variable that must be in the pattern.
func (n *patternNode) variable(name syntax.Name) (int, error) {
	at := slices.Index(n.variableNames(), name.Text)
	if at < 0 {
		return 0, name.Errorf("PATTERN has no variable %s%s", name.Text, suggest.Hint(name.Text, n.variableNames()))
	}
	return at, nil
}

// bindPattern binds PATTERN and WITHIN.
func (n *patternNode) bindPattern(p *planner, m *syntax.Match) (err error) {
	required := -1 // the last variable that needs a row
	for i, v := range m.Pattern {
		switch {
		case i == maxPatternVariables:
			return v.Errorf("a PATTERN can have at most %d variables", maxPatternVariables)
		case slices.Contains(n.variableNames(), v.Text):
			return v.Errorf("a variable that stands twice in PATTERN is not supported; give this %s another name and the same condition", v.Text)
		case v.Min > 0:
			required = i
		}
		// As in Flink, a ? tries both ways, and so isn't greedy.
		isGreedy := !v.Reluctant && v.Min < v.Max && v.Max > 1
		n.variables = append(n.variables, pattern.Variable{Name: v.Text, Min: int64(v.Min), Max: int64(v.Max), Greedy: isGreedy, Reluctant: v.Reluctant})
	}
	if required < 0 {
		return m.Pattern[0].Errorf("a PATTERN that can match no rows at all is not supported; let one variable need a row")
	}
	if at := slices.IndexFunc(n.variables[required:], func(v pattern.Variable) bool { return v.Greedy }); at >= 0 {
		v := m.Pattern[required+at]
		return v.Errorf("a greedy quantifier at the end of PATTERN is not supported, since only a further row can end it; "+
			"add a last variable whose condition is the opposite of %s's, or put ? after the quantifier", v.Text)
	}
	if m.Within == nil {
		return nil
	}
	n.within, err = p.scope(nil, "WITHIN").interval(m.Within)
	if err == nil && (n.within < value.Millisecond || n.within%value.Millisecond != 0) {
		return m.Within.Errorf("WITHIN needs a whole number of milliseconds, 1 or more")
	}
	return err
}

var skipTargets = map[string]pattern.SkipTarget{"NEXT": pattern.ToNextRow, "PAST": pattern.PastLastRow, "FIRST": pattern.ToFirst, "LAST": pattern.ToLast}

func (n *patternNode) bindSkip(_ *planner, m *syntax.Match) (err error) {
	n.skip.To = skipTargets[m.Skip.To]
	if n.skip.To != pattern.ToFirst && n.skip.To != pattern.ToLast {
		return nil
	}
	n.skip.Variable, err = n.variable(m.Skip.Variable)
	if err == nil && n.skip.Variable == 0 && (n.skip.To == pattern.ToFirst || n.variables[0].Max == 1) {
		return m.Skip.Variable.Errorf("AFTER MATCH can't skip to the first row of the match, which would be found for ever; write SKIP TO NEXT ROW")
	}
	return err
}

func (n *patternNode) bindConditions(p *planner, m *syntax.Match) error {
	for _, definition := range m.Define {
		at, err := n.variable(definition.Variable)
		if err != nil {
			return err
		}
		if n.variables[at].Condition != nil {
			return definition.Variable.Errorf("%s is defined twice; join the conditions with AND", definition.Variable.Text)
		}
		written, err := n.replaceReadings(p, definition.Condition)
		if err != nil {
			return err
		}
		condition, err := p.scope(n.readingColumns(), "DEFINE").condition(written)
		if err != nil {
			return err
		}
		if condition.Volatile() || contains(condition, (*expr.Expr).IsUserCall) {
			return definition.Condition.Errorf("DEFINE can't use the clock, chance or a user's function, since a late row has it computed again; compute the value in a view, and use its column")
		}
		n.variables[at].Condition = condition
	}
	return nil
}

// bindOutput binds MEASURES, and returns the PARTITION BY with them.
func (n *patternNode) bindOutput(p *planner, m *syntax.Match) (*relation, error) {
	var (
		columns []column
		values  []*expr.Expr
	)
	for i, key := range n.partition {
		if key.Op != expr.OpColumn {
			return nil, m.Partition[i].Errorf("MATCH_RECOGNIZE is partitioned by columns; give this expression a name in a view")
		}
		columns = append(columns, column{name: n.columns[key.Index].name, typ: key.Type, pos: m.Partition[i].Pos})
		values = append(values, columns[i].reference(i))
	}
	for _, measure := range m.Measures {
		written, err := n.replaceReadings(p, measure.Expr)
		if err != nil {
			return nil, err
		}
		bound, err := p.scope(n.readingColumns(), "MEASURES").bind(written)
		if err != nil {
			return nil, err
		}
		if slices.Contains(columnNames(columns), measure.Alias) {
			return nil, measure.Expr.Errorf("PARTITION BY or MEASURES already has a column named %s; give this one another name", measure.Alias)
		}
		c := column{name: measure.Alias, typ: bound.Type, pos: measure.Expr.Pos}
		if measure.Expr.Kind == syntax.Call {
			c.timeAttribute = map[string]timeAttribute{"MATCH_ROWTIME": eventTime, "MATCH_PROCTIME": processingTime}[measure.Expr.Text]
		}
		columns = append(columns, c)
		values = append(values, shifted(bound, len(n.partition)))
	}
	if columns == nil {
		return nil, m.Errorf("this MATCH_RECOGNIZE gives no columns; add MEASURES")
	}
	return &relation{&projectNode{n, values}, columns}, p.spend(len(columns))
}

func (n *patternNode) lower(p *planner, need columnSet, _ bool) ([]*flowDraft, error) {
	inputs := columnSet{}.add(n.partition...).add(n.orderBy...)
	for _, reading := range n.readings {
		inputs.add(reading.operands()...)
	}
	flows, err := p.lower(n.input, inputs)
	if err != nil {
		return nil, err
	}
	partition, err := p.terms(n.partition, flows)
	if err != nil {
		return nil, err
	}
	in := p.newOrderedInput(flows, partition, n.timeAttribute(n.columns))
	spec, err := n.spec(in)
	if err != nil {
		return nil, err
	}
	for i := range n.readings {
		if need[len(partition)+i] {
			spec.Emitted = append(spec.Emitted, i)
		}
	}
	stage, err := in.newStage()
	if err != nil {
		return nil, err
	}
	stage.Operator = spec
	stage.title = "MATCH_RECOGNIZE" + in.describe(stage)
	stage.details = n.describe(p, spec, stage)
	stage.Trails = n.within / value.Millisecond
	stage.revisesOldRows = n.within == 0 // a match can wait for any time for an older partial one to end
	if n.within == 0 && len(partition) > 0 {
		stage.GrowsForGood = "the partial matches of each key, since the pattern has no WITHIN"
	}
	stage.row = p.newColumns(spec.Columns(&stage.Shape))

	out := &flowDraft{stage: stage, columns: make([]*expr.Expr, len(partition)+len(n.readings))}
	for i, key := range partition {
		out.columns[i] = stage.row[in.key(key)]
	}
	for i, reading := range spec.Emitted {
		out.columns[len(partition)+reading] = stage.row[len(stage.Keys)+i]
	}
	return []*flowDraft{out}, nil
}

// spec gives the stage's input its order and its values, and returns the operator.
func (n *patternNode) spec(in *orderedInput) (spec pattern.Spec, err error) {
	var arrival []term
	if in.time == processingTime {
		proctime, err := in.terms(n.orderBy[:1], in.flows)
		if err != nil {
			return spec, err
		}
		arrival, err = in.arrivalOrder(in.flows, proctime[0])
		if err != nil {
			return spec, err
		}
	}
	if err := in.orderAs(&n.ordering, arrival); err != nil {
		return spec, err
	}
	spec = pattern.Spec{Order: in.order, Variables: n.variables, Skip: n.skip, Within: n.within}
	names := identifiers{}
	for _, reading := range n.readings {
		operands, err := in.terms(reading.operands(), in.flows)
		if err != nil {
			return spec, err
		}
		call := in.aggregateCall(&reading.aggregateCall, operands, names)
		spec.Readings = append(spec.Readings, pattern.Reading{Call: call, Variable: reading.variable, Offset: reading.offset})
	}
	if n.within > 0 {
		spec.ReminderFlag = in.addValue("is_reminder", each(in.flows, func(*flowDraft) *expr.Expr { return expr.Literal(value.Null, value.BooleanType) }))
	}
	return spec, nil
}

// describe spells the pattern, its conditions and its readings.
func (n *patternNode) describe(p *planner, spec pattern.Spec, stage *stageDraft) []string {
	line := "the pattern"
	var conditions []string
	for _, v := range n.variables {
		line += " " + v.Name + describeQuantifier(v)
		if v.Condition != nil {
			conditions = append(conditions, v.Name+" is "+p.text(v.Condition))
		}
	}
	if n.within > 0 {
		line += " within " + describeMillis(n.within/value.Millisecond)
	}
	target := n.variables[n.skip.Variable].Name
	skips := [...]string{
		pattern.ToNextRow: "to the next row", pattern.PastLastRow: "past its last row",
		pattern.ToFirst: "to the first " + target, pattern.ToLast: "to the last " + target,
	}
	lines := append([]string{line, "after a match, skip " + skips[n.skip.To]}, conditions...)
	for i, reading := range spec.Readings {
		lines = append(lines, reading.Name+" = "+n.spell(&n.readings[i], describeCall(reading.Call, stage.Values)))
	}
	return lines
}

func describeQuantifier(v pattern.Variable) (text string) {
	switch {
	case v.Min == 1 && v.Max == 1:
		return ""
	case v.Max == syntax.AnyNumber:
		text = fmt.Sprintf("{%d,}", v.Min)
	default:
		text = fmt.Sprintf("{%d,%d}", v.Min, v.Max)
	}
	if v.Reluctant {
		text += "?"
	}
	return text
}
