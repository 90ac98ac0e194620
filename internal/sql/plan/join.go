package plan

import (
	"slices"
	"time"

	"pgweir/internal/operator/join"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// joinNode joins two inputs that both change. Its row is the left row and the right row; in a
// semi or anti join the left row alone, and in a mark join that and whether it has a match.
type joinNode struct {
	pos   syntax.Pos
	kind  join.Kind
	sides [2]*relation
	// conditions are what a match needs, over the left row and the right row.
	conditions []*expr.Expr
	ttl        [2]time.Duration

	// deriveColumns sets these from the above.
	interval *joinInterval // nil if the conditions don't bound the sides' times
	columns  []column
}

var joinKinds = map[syntax.JoinKind]join.Kind{
	syntax.InnerJoin: join.Inner, syntax.LeftJoin: join.Left, syntax.RightJoin: join.Right, syntax.FullJoin: join.Full,
}

// streamJoin binds a join of two inputs that both change.
func (p *planner) streamJoin(left *relation, j *syntax.Join, n *names) (*relation, error) {
	right, err := p.from(j.Table, n)
	if err != nil {
		return nil, err
	}
	if hasSubquery(j.On) {
		return p.joinAfterSubqueries(left, right, j, n)
	}
	return p.joinSides(left, right, j)
}

// joinSides binds a join whose sides are bound.
func (p *planner) joinSides(left, right *relation, j *syntax.Join) (*relation, error) {
	conditions, err := p.joinConditions(left.columns, right.columns, j)
	if err != nil {
		return nil, err
	}
	node := &joinNode{pos: j.Pos, kind: joinKinds[j.Kind], sides: [2]*relation{left, right}}
	node.ttl, err = p.joinTTL(j.StateTTL)
	if err != nil {
		return nil, err
	}
	finish := p.finishJoin
	if node.hasOneRowSide() {
		finish = p.finishOneRowJoin
	}
	rows, err := finish(node, conditions)
	if err != nil {
		return nil, err
	}
	return p.mergeUsing(rows, len(left.columns), j)
}

// joinRelations joins two bound relations. The conditions are over the left one's columns and
// then the right one's, and a match needs them all.
func (p *planner) joinRelations(pos syntax.Pos, kind join.Kind, left, right *relation, conditions []*expr.Expr) (*relation, error) {
	ttl := p.job.Settings.StateTTL
	return p.finishJoin(&joinNode{pos: pos, kind: kind, sides: [2]*relation{left, right}, ttl: [2]time.Duration{ttl, ttl}}, conditions)
}

// finishJoin gives a new node its conditions.
func (p *planner) finishJoin(n *joinNode, conditions []*expr.Expr) (*relation, error) {
	var afterwards []*expr.Expr
	for _, condition := range slices.Concat(each(conditions, conjuncts)...) {
		switch {
		case n.pushOn(condition):
		case n.kind == join.Inner && callsUserFunction(condition) && !n.isKey(condition):
			afterwards = append(afterwards, condition)
		case !condition.Volatile():
			n.conditions = append(n.conditions, condition)
		case n.kind == join.Inner:
			afterwards = append(afterwards, condition)
		default:
			return nil, n.pos.Errorf("the condition of a %s join must give the same answer each time, which %s doesn't; "+
				"select the clock or the random value in a subquery, and join that", n.kind, p.text(condition))
		}
	}
	n.deriveColumns()
	if len(n.columns) > maxJoinedColumns {
		return nil, n.pos.Errorf("the tables of a FROM can have at most %d columns together", maxJoinedColumns)
	}
	return &relation{&filterNode{n, afterwards}, slices.Clone(n.columns)}, p.spend(len(n.columns) * (1 + len(conditions)))
}

const maxJoinedColumns = 10 * maxColumns

// joinConditions binds a join's ON, USING or NATURAL over the columns of its two sides.
func (p *planner) joinConditions(left, right []column, j *syntax.Join) ([]*expr.Expr, error) {
	columns := slices.Concat(left, right)
	if j.On != nil {
		return p.scope(columns, "ON").conditions(j.On)
	}
	pairs, err := usingPairs(columns, len(left), j)
	if err != nil {
		return nil, err
	}
	return tryEach(pairs, func(pair [2]int) (*expr.Expr, error) {
		return p.callFunction(j.Pos, "=", columns[pair[0]].reference(pair[0]), columns[pair[1]].reference(pair[1]))
	})
}

func (n *joinNode) leftWidth() int { return len(n.sides[join.LeftSide].columns) }

// pads reports whether a side's columns are NULL in the rows that the other gives without a match.
func (n *joinNode) pads(side int) bool { return n.kind.GivesPairs() && n.kind.KeepsUnmatched(1-side) }

// deriveColumns works out the node's columns. Event time passes only through a join that bounds it.
func (n *joinNode) deriveColumns() {
	columns := slices.Concat(n.sides[join.LeftSide].columns, n.sides[join.RightSide].columns)
	n.interval = findInterval(n.conditions, columns, n.leftWidth())
	mayJoinWindows := n.interval == nil && slices.ContainsFunc(n.conditions, n.mayEquateWindows)
	for i := range columns {
		c := &columns[i]
		c.rank = nil
		keepsTime := n.interval.passes(i) || mayJoinWindows && c.isWindowTime
		if c.timeAttribute == eventTime && !keepsTime {
			c.timeAttribute = noTimeAttribute
			c.isWindowTime = false
		}
	}
	if !n.kind.GivesPairs() {
		columns = columns[:n.leftWidth()]
	}
	if n.kind == join.Mark {
		columns = append(columns, column{typ: value.BooleanType, pos: n.pos})
	}
	n.columns = columns
}

// mayEquateWindows reports whether a condition could be the equality of two windows' ends. Only
// lowering tells whether it is.
func (n *joinNode) mayEquateWindows(condition *expr.Expr) bool {
	isPlainTime := func(e *expr.Expr) bool { return e.Op == expr.OpColumn && e.Type.Kind == value.KindTimestamp }
	return condition.Op == "=" && isPlainTime(condition.Args[0]) && isPlainTime(condition.Args[1])
}

// uses reports whether an expression over both sides refers to one's columns.
func (n *joinNode) uses(e *expr.Expr, side int) bool {
	return refersTo(e, func(i int) bool { return (i >= n.leftWidth()) == (side == join.RightSide) })
}

// overSide rewrites an expression over both sides, which uses only one, as one over that side.
func (n *joinNode) overSide(e *expr.Expr, side int) *expr.Expr {
	return substitute(e, func(c *expr.Expr) *expr.Expr { return expr.Column(c.Index-side*n.leftWidth(), c.Name, c.Type) })
}
