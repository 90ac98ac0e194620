package plan

import (
	"slices"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// temporalNode is a temporal join: the stream's row, the row of its version, and whether it has one.
type temporalNode struct {
	pos            syntax.Pos
	stream         node
	width          int // of the stream
	asOf           *expr.Expr
	time           timeAttribute // of asOf
	versions       *versions
	keepsUnmatched bool

	streamKeys, versionKeys []*expr.Expr // each over its own side's row
}

// versions is the table of a temporal join, taken apart. Its select lists and conditions must wait
// until a version has been picked, or a version that fails one would leave an older one in force.
type versions struct {
	input   node     // gives every version
	columns []column // of the input
	key     []*expr.Expr
	hasKey  bool
	time    *expr.Expr   // a version's event time, if it has one
	latest  *rankNode    // if the table is a view that keeps each key's last row
	changes *sourceDraft // if it is a table of changes

	values, conditions []*expr.Expr // the table's columns and filters, over the input
}

// temporalJoin binds a join FOR SYSTEM_TIME AS OF to anything but a jdbc table.
func (p *planner) temporalJoin(left *relation, j *syntax.Join, n *names) (*relation, error) {
	if j.On == nil || j.Kind != syntax.InnerJoin && j.Kind != syntax.LeftJoin {
		return nil, j.Errorf("a temporal join is a JOIN or LEFT JOIN with ON")
	}
	asOf, err := p.scope(left.columns, "AS OF").bind(j.Table.AsOf)
	if err != nil {
		return nil, err
	}
	join := &temporalNode{pos: j.Pos, stream: left.node, width: len(left.columns), asOf: asOf, keepsUnmatched: j.Kind == syntax.LeftJoin}
	join.time = timeAttributeOf(j.Table.AsOf, asOf, left.columns)
	if join.time == noTimeAttribute {
		return nil, j.Table.AsOf.Errorf("AS OF needs the stream's WATERMARK column, or a column AS PROCTIME()")
	}
	table := *j.Table
	table.AsOf = nil
	knownSources := len(p.sources)
	right, err := p.from(&table, n)
	if err != nil {
		return nil, err
	}
	join.versions, err = p.findVersions(right.node, right.columns)
	if err != nil {
		return nil, err
	}
	if join.versions.changes != nil && len(p.sources) > knownSources && !p.sources[knownSources].Versions {
		p.sources = slices.Delete(p.sources, knownSources, knownSources+1) // nothing reads the table as it stands
	}
	if v := join.versions; join.time == eventTime && (!v.hasKey || v.time == nil) {
		return nil, table.Errorf("a join AS OF an event time needs a versioned table: an upsert-kafka, Debezium or postgres-cdc table with a PRIMARY KEY " +
			"and a WATERMARK, or a view that keeps ROW_NUMBER() OVER (PARTITION BY key ORDER BY event_time DESC) = 1")
	}
	columns := slices.Concat(left.columns, right.columns)
	on, err := p.scope(columns, "ON").condition(j.On)
	if err != nil {
		return nil, err
	}
	rest, err := join.takeKeys(p, on, j.On.Pos)
	if err != nil {
		return nil, err
	}
	return join.finish(p, columns, rest)
}

// findVersions takes apart a node with some columns, which are nil if they aren't known.
func (p *planner) findVersions(n node, columns []column) (v *versions, err error) {
	switch n := n.(type) {
	case *projectNode:
		v, err = p.findVersions(n.input, nil)
		if v != nil && err == nil {
			v.values, err = tryEach(n.columns, func(e *expr.Expr) (*expr.Expr, error) { return p.inline(e, v.values) })
		}
	case *filterNode:
		v, err = p.findVersions(n.input, nil)
		if v != nil && err == nil {
			var conditions []*expr.Expr
			conditions, err = tryEach(n.conditions, func(e *expr.Expr) (*expr.Expr, error) { return p.inline(e, v.values) })
			v.conditions = append(v.conditions, conditions...)
		}
	case *rankNode:
		v = versionsOfView(n)
	case scanNode:
		v, err = p.versionsOfTable(n.sourceDraft)
	}
	if v == nil && columns != nil {
		v = newVersions(n, columns)
	}
	return v, err
}

func newVersions(input node, columns []column) *versions {
	v := &versions{input: input, columns: columns}
	for i, c := range columns {
		v.values = append(v.values, c.reference(i))
	}
	return v
}

// versionsOfView returns nil unless a node keeps each partition's last row.
func versionsOfView(n *rankNode) *versions {
	if !n.keepsOne() || len(n.orderBy) == 0 || n.orderedBy(0) == noTimeAttribute || !n.directions[0].Descending {
		return nil
	}
	v := newVersions(n.input, n.columns)
	v.values = append(v.values, expr.Literal(value.Int(1), value.BigIntType))
	v.key = n.partition
	v.hasKey = true
	v.latest = n
	if n.orderedBy(0) == eventTime {
		v.time = n.orderBy[0]
	}
	return v
}

// versionsOfTable returns nil unless a source is a table of changes with a PRIMARY KEY.
func (p *planner) versionsOfTable(table *sourceDraft) (*versions, error) {
	if !table.Format.Retracts() || table.Schema.PrimaryKey == nil {
		return nil, nil
	}
	changes, err := p.asVersions(table)
	if err != nil {
		return nil, err
	}
	v := newVersions(scanNode{changes}, changes.columns)
	v.changes = changes
	v.hasKey = true
	for _, field := range itemsAt(table.Schema.Physical, table.Schema.PrimaryKey) {
		v.key = append(v.key, v.values[slices.Index(columnNames(v.columns), field.Name)])
	}
	if at := slices.IndexFunc(v.columns, func(c column) bool { return c.timeAttribute == eventTime }); at >= 0 {
		v.time = v.values[at]
	}
	return v, nil
}

// shifted moves the positions of the columns in an expression.
func shifted(e *expr.Expr, by int) *expr.Expr {
	return substitute(e, func(c *expr.Expr) *expr.Expr { return expr.Column(c.Index+by, c.Name, c.Type) })
}

// takeKeys finds in ON the equalities that pick a version, and returns its other conditions.
func (n *temporalNode) takeKeys(p *planner, on *expr.Expr, pos syntax.Pos) (rest []*expr.Expr, err error) {
	v := n.versions
	missing := slices.Clone(v.key)
	for _, condition := range conjuncts(on) {
		own, other, isEquality := n.sidesOf(condition)
		if isEquality {
			other, err = p.inline(shifted(other, -n.width), v.values)
			if err != nil {
				return nil, err
			}
		}
		at := slices.IndexFunc(missing, func(key *expr.Expr) bool { return isEquality && identifies(other, key) })
		if !isEquality || v.hasKey && at < 0 {
			rest = append(rest, condition)
			continue
		}
		if at >= 0 {
			missing = slices.Delete(missing, at, at+1)
		}
		common, _ := expr.CommonType(own.Type, other.Type)
		keys, err := castAll(common, own, other)
		if err != nil {
			return nil, p.typeError(pos, err)
		}
		n.streamKeys = append(n.streamKeys, keys[0])
		n.versionKeys = append(n.versionKeys, keys[1])
	}
	if len(missing) > 0 {
		return nil, pos.Errorf("a temporal join needs the table's whole key to equal values of the stream, and ON has no = for %s", p.texts(missing))
	}
	return rest, nil
}

func castAll(t value.Type, exprs ...*expr.Expr) ([]*expr.Expr, error) {
	return tryEach(exprs, func(e *expr.Expr) (*expr.Expr, error) { return expr.Cast(e, t) })
}

// sidesOf splits an equality of a value of the stream with one of the table.
func (n *temporalNode) sidesOf(condition *expr.Expr) (own, other *expr.Expr, isEquality bool) {
	if condition.Op != "=" || condition.Volatile() {
		return nil, nil, false
	}
	ofStream := func(i int) bool { return i < n.width }
	ofTable := func(i int) bool { return i >= n.width }
	for side, own := range condition.Args {
		other := condition.Args[1-side]
		if !refersTo(own, ofTable) && !refersTo(other, ofStream) && refersTo(other, ofTable) {
			return own, other, true
		}
	}
	return nil, nil, false
}

// identifies reports whether an expression is a key, or that key in a wider type.
func identifies(e, key *expr.Expr) bool {
	return expr.Equal(e, key) || e.Op == "CAST" && widens(e.Args[0].Type, e.Type) && identifies(e.Args[0], key)
}

// finish returns the join's rows. The table's filters and the rest of ON, which is over some
// columns, decide after the stage whether a row has its version.
func (n *temporalNode) finish(p *planner, columns []column, rest []*expr.Expr) (*relation, error) {
	v := n.versions
	var values []*expr.Expr
	for i, c := range columns {
		if i < n.width {
			values = append(values, c.reference(i))
		} else {
			values = append(values, shifted(v.values[i-n.width], n.width))
		}
		if i >= n.width || c.timeAttribute == eventTime && n.time != eventTime {
			columns[i].timeAttribute = noTimeAttribute
		}
		columns[i].rank = nil
	}
	rest, err := tryEach(rest, func(e *expr.Expr) (*expr.Expr, error) { return p.inline(e, values) })
	if err != nil {
		return nil, err
	}
	conditions := append(each(v.conditions, func(e *expr.Expr) *expr.Expr { return shifted(e, n.width) }), rest...)
	if !n.keepsUnmatched {
		return &relation{&projectNode{&filterNode{n, conditions}, values}, columns}, p.spend(len(columns))
	}
	hasVersion := expr.Column(n.width+len(v.columns), "has_version", value.BooleanType)
	matches, err := p.conjunction(append([]*expr.Expr{hasVersion}, conditions...))
	for i := n.width; i < len(values) && err == nil; i++ {
		if len(conditions) > 0 || values[i].Op != expr.OpColumn {
			values[i], err = p.callFunction(n.pos, "CASE", matches, values[i], expr.Literal(value.Null, values[i].Type))
		}
	}
	if err != nil {
		return nil, err
	}
	return &relation{&projectNode{n, values}, columns}, p.spend(len(columns))
}
