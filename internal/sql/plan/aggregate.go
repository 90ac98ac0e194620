package plan

import (
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// bindAggregate binds a call of an aggregate function, whose arguments and FILTER are over some columns.
func (s *scope) bindAggregate(e *syntax.Expr, arguments *scope) (call aggregateCall, err error) {
	call = aggregateCall{pos: e.Pos, function: e.Text, distinct: e.Distinct}
	call.args, err = tryEach(e.Args, arguments.bind)
	if err != nil {
		return call, err
	}
	if aggregate.IsHolistic(e.Text) {
		err = call.bindHolistic()
	} else {
		err = call.bindPlain()
	}
	if err != nil {
		return call, e.Errorf("%v", err)
	}
	if e.Filter != nil {
		filter := *arguments
		filter.clause = "FILTER"
		call.filter, err = filter.condition(e.Filter)
	}
	return call, err
}

func (c *aggregateCall) bindPlain() (err error) {
	c.typ, err = aggregate.ResultType(c.function, each(c.args, func(arg *expr.Expr) value.Type { return arg.Type }), c.distinct)
	if err == nil && !storable(c.typ) {
		return c.wrongType(c.typ)
	}
	if c.function == "COUNT" && !c.distinct && len(c.args) == 1 && c.args[0].Op == expr.OpLiteral && !c.args[0].Value.IsNull() {
		c.args = nil
	}
	return err
}

func (c *aggregateCall) wrongType(t value.Type) error {
	return fmt.Errorf("%s can't take a value of type %s; CAST it", c.function, t)
}

// bindHolistic moves a call's constants to its options, and leaves the arguments that package
// aggregate expects.
func (c *aggregateCall) bindHolistic() error {
	// The parser puts these functions' rule for NULL first.
	if slices.Contains([]string{"ARRAY_AGG", "JSON_ARRAYAGG", "JSON_OBJECTAGG"}, c.function) {
		c.options.KeepsNulls = c.args[0].Value.Text() == "NULL"
		c.args = c.args[1:]
	}
	if len(c.args) == 0 {
		return fmt.Errorf("%s needs an argument", c.function)
	}
	first := c.args[0].Type
	if !storable(first) {
		return c.wrongType(first)
	}
	c.typ = value.StringType
	switch c.function {
	case "LISTAGG":
		return c.bindListAgg()
	case "PERCENTILE":
		return c.bindPercentile()
	case "ARRAY_AGG":
		c.typ = value.ArrayType(first)
	case "COLLECT":
		c.typ = value.MultisetType(first)
		if len(c.args) > 1 {
			return fmt.Errorf("COLLECT takes one argument, not %d", len(c.args))
		}
	case "JSON_OBJECTAGG":
		if first.Kind != value.KindString {
			return fmt.Errorf("a key of JSON_OBJECTAGG must be a STRING, not %s; CAST it", first)
		}
	}
	return nil
}

func (c *aggregateCall) bindListAgg() (err error) {
	c.options.Separator = ","
	if len(c.args) > 1 {
		separator := c.args[1]
		if len(c.args) > 2 || separator.Op != expr.OpLiteral || separator.Type.Kind != value.KindString || separator.Value.IsNull() {
			return fmt.Errorf("write LISTAGG(text) or LISTAGG(text, 'separator'), with a constant separator")
		}
		c.options.Separator = separator.Value.Text()
	}
	if c.args[0].Type.IsNested() {
		return c.wrongType(c.args[0].Type)
	}
	c.args = c.args[:1]
	c.args[0], err = expr.Cast(c.args[0], value.StringType)
	return err
}

func (c *aggregateCall) bindPercentile() (err error) {
	const maxPercentages = 1000
	switch {
	case len(c.args) < 2 || len(c.args) > 3:
		return fmt.Errorf("write PERCENTILE(number, percentage) or PERCENTILE(number, percentage, frequency)")
	case !c.args[0].Type.IsNumeric():
		return c.wrongType(c.args[0].Type)
	case len(c.args) == 3 && !c.args[2].Type.IsInteger():
		return fmt.Errorf("the frequency of PERCENTILE must be an integer, not %s; CAST it", c.args[2].Type)
	case len(c.args) == 3 && c.distinct:
		return fmt.Errorf("PERCENTILE takes DISTINCT or a frequency, not both")
	}
	c.typ = value.DoubleType
	if c.args[1].Type.Kind == value.KindArray {
		c.typ = value.ArrayType(value.DoubleType)
	}
	c.options.Percentages = percentagesOf(c.args[1], c.typ)
	if n := len(c.options.Percentages); n == 0 || n > maxPercentages {
		return fmt.Errorf("the percentage of PERCENTILE must be a constant from 0 to 1, or an ARRAY of at most %d of them", maxPercentages)
	}
	c.args = slices.Delete(c.args, 1, 2)
	c.args[0], err = expr.Cast(c.args[0], value.DoubleType)
	return err
}

// percentagesOf returns the numbers of a constant, which is cast to a DOUBLE or an ARRAY of
// them. It returns none if any isn't from 0 to 1.
func percentagesOf(e *expr.Expr, t value.Type) (percentages []float64) {
	constant, err := expr.Cast(e, t)
	if err != nil || constant.Op != expr.OpLiteral {
		return nil
	}
	items := []value.Value{constant.Value}
	if t.IsNested() {
		items = constant.Value.List()
	}
	for _, item := range items {
		if isValid := 0 <= item.Float() && item.Float() <= 1; item.IsNull() || !isValid {
			return nil
		}
		percentages = append(percentages, item.Float())
	}
	return percentages
}

// orderByEventTime gives a call that follows the order of its rows their event time, if one of
// their columns is that. Rows from a topic carry it anyway; those from an operator don't.
func (c *aggregateCall) orderByEventTime(columns []column) {
	i := slices.IndexFunc(columns, func(c column) bool { return c.timeAttribute == eventTime })
	if i >= 0 && aggregate.FollowsOrder(c.function) {
		c.args = append(c.args, columns[i].reference(i))
		c.options.HasTime = true
	}
}

// orderedByOffset reports whether rows come straight from topics that have no event time.
func orderedByOffset(flows []*flowDraft) bool {
	return !slices.ContainsFunc(flows, func(f *flowDraft) bool { return f.source == nil || f.source.time != nil })
}

// describeArguments spells a call's arguments, which have some names, with its options.
func describeArguments(c aggregate.Call, names []string) string {
	var order string
	if c.Options.HasTime {
		order = " ORDER BY " + names[len(names)-1]
		names = names[:len(names)-1]
	}
	switch c.Function {
	case "LISTAGG":
		names = append(names, expr.Literal(value.String(c.Options.Separator), value.StringType).String())
	case "PERCENTILE":
		percentages := strings.Join(each(c.Options.Percentages, func(p float64) string { return fmt.Sprint(p) }), ", ")
		if c.Type.IsNested() {
			percentages = "ARRAY[" + percentages + "]"
		}
		names = slices.Insert(names, 1, percentages)
	}
	if c.Options.ByOffset {
		order = " in the order of the messages"
	}
	if c.Options.KeepsNulls {
		order = " RESPECT NULLS" + order
	}
	return strings.Join(names, ", ") + order
}
