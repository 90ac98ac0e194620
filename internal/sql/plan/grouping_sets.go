package plan

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// groupingSets is the sets of keys of a GROUP BY with GROUPING SETS, ROLLUP or CUBE.
//
// They become one plain GROUP BY. A step before it repeats each row for each set, with NULL for
// the keys that the set lacks, and the set's number is a further key. A key that all sets have is
// left as it is, so window_start and window_end still make the GROUP BY one of windows.
type groupingSets struct {
	has       [][]bool // for each set and key, whether the set has the key
	numberKey int      // the position among the keys of the set's number
}

const groupingSetColumn = "grouping_set"

// groupingFunctions tell which set a row of such a GROUP BY is from.
var groupingFunctions = []string{"GROUPING", "GROUPING_ID", "GROUP_ID"}

// bindGroupingSets finds which of the keys, which are bound already, each set has.
func (sel *selection) bindGroupingSets(q *syntax.Select) error {
	if len(q.GroupingSets) < 2 {
		return nil
	}
	keys := sel.group.keys
	windowAt := slices.Index(q.GroupBy, sel.legacy) // it has no place among the keys
	sel.sets = &groupingSets{numberKey: len(keys)}
	for _, set := range q.GroupingSets {
		if windowAt >= 0 && !slices.Contains(set, windowAt) {
			return sel.legacy.Errorf("the window must be in every grouping set; write GROUP BY %s(...), ROLLUP(...)", sel.legacy.Text)
		}
		var members []*expr.Expr
		for _, position := range set {
			if windowAt < 0 || position < windowAt {
				members = append(members, keys[position].value)
			} else if position > windowAt {
				members = append(members, keys[position-1].value)
			}
		}
		sel.sets.has = append(sel.sets.has, each(keys, func(key groupKey) bool {
			return slices.ContainsFunc(members, func(member *expr.Expr) bool { return expr.Equal(member, key.value) })
		}))
	}
	// The number takes its place now, since the aggregates come after it, and gets its value in expandGroupingSets.
	sel.group.keys = append(keys, groupKey{expr.Literal(value.Null, value.IntType), sel.group.pos})
	return nil
}

// findKey returns the position of the first key that is some expression, or -1.
func (n *groupNode) findKey(e *expr.Expr) int {
	return slices.IndexFunc(n.keys, func(key groupKey) bool { return expr.Equal(key.value, e) })
}

// expandGroupingSets puts the step that repeats rows below the GROUP BY, if that has sets.
func (sel *selection) expandGroupingSets(p *planner) error {
	if sel.sets == nil {
		return nil
	}
	sets := sel.sets
	g := sel.group
	width := sel.width
	n := &unnestNode{input: g.input, width: width, forGrouping: true}
	n.Rows = make([][]*expr.Expr, len(sets.has))
	addColumn := func(field value.Field, inSet func(set int) *expr.Expr) *expr.Expr {
		for set := range n.Rows {
			n.Rows[set] = append(n.Rows[set], inSet(set))
		}
		n.Columns = append(n.Columns, field)
		return expr.Column(width+len(n.Columns)-1, field.Name, field.Type)
	}
	keys := slices.Clone(g.keys)
	for i, key := range g.keys[:sets.numberKey] {
		if first := g.findKey(key.value); first < i {
			keys[i].value = keys[first].value
			continue
		}
		if !slices.ContainsFunc(sets.has, func(has []bool) bool { return !has[i] }) {
			continue
		}
		keys[i].value = addColumn(value.Field{Name: p.text(key.value), Type: key.value.Type}, func(set int) *expr.Expr {
			if sets.has[set][i] {
				return key.value
			}
			return expr.Literal(value.Null, key.value.Type)
		})
	}
	keys[sets.numberKey].value = addColumn(value.Field{Name: groupingSetColumn, Type: value.IntType}, func(set int) *expr.Expr {
		return expr.Literal(value.Int(int64(set+1)), value.IntType)
	})
	g.keys = keys
	g.input = n
	return p.spend(len(n.Rows) * len(n.Columns))
}

// grouping binds one of the groupingFunctions, as a look-up by the set's number.
func (s *scope) grouping(e *syntax.Expr) (*expr.Expr, error) {
	const mostKeys = 63 // each is a bit of a BIGINT
	sel := s.selection
	switch {
	case sel == nil:
		return nil, e.Errorf("%s can't stand in %s; use it in the select list or in HAVING", e.Text, s.clause)
	case e.Text == "GROUP_ID" && len(e.Args) > 0:
		return nil, e.Errorf("GROUP_ID takes no arguments")
	case e.Text != "GROUP_ID" && (len(e.Args) == 0 || len(e.Args) > mostKeys):
		return nil, e.Errorf("%s takes from 1 to %d keys of the GROUP BY", e.Text, mostKeys)
	}
	keys, err := tryEach(e.Args, func(arg *syntax.Expr) (int, error) {
		bound, err := (&scope{planner: s.planner, columns: s.columns, clause: e.Text, aliases: s.aliases}).bind(arg)
		if err != nil {
			return 0, err
		}
		key := sel.group.findKey(bound)
		if key < 0 || sel.sets != nil && key == sel.sets.numberKey {
			return 0, arg.Errorf("%s takes keys of the GROUP BY, and this is none", e.Text)
		}
		return key, nil
	})
	if err != nil {
		return nil, err
	}
	if sel.sets == nil {
		return expr.Literal(value.Int(0), value.BigIntType), nil
	}
	results := make([]value.Value, len(sel.sets.has))
	for set := range results {
		results[set] = value.Int(sel.sets.missingKeys(set, keys))
		if e.Text == "GROUP_ID" {
			results[set] = value.Int(sel.sets.copiesBefore(set))
		}
	}
	number := expr.Column(sel.width+operator.WindowColumns+sel.sets.numberKey, groupingSetColumn, value.IntType)
	return s.callFunction(e.Pos, "ITEM", expr.Literal(value.List(results), value.ArrayType(value.BigIntType)), number)
}

// missingKeys returns a bit for each of some keys, the first highest, which is set if a set lacks the key.
func (sets *groupingSets) missingKeys(set int, keys []int) (bits int64) {
	for _, key := range keys {
		bits <<= 1
		if !sets.has[set][key] {
			bits |= 1
		}
	}
	return bits
}

// copiesBefore counts the earlier sets that have the same keys as one.
func (sets *groupingSets) copiesBefore(set int) (copies int64) {
	for _, earlier := range sets.has[:set] {
		if slices.Equal(earlier, sets.has[set]) {
			copies++
		}
	}
	return copies
}
