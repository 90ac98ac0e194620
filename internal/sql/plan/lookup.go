package plan

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

const (
	defaultCacheRows = 100_000
	// untilEvicted is the TTL of a cache that only its size limits.
	untilEvicted = 100 * 365 * 24 * time.Hour
)

// lookupNode is a lookup join: its input's row, then the table's physical columns.
type lookupNode struct {
	Lookup // with all the table's columns
	input  node
	width  int // of the input
}

// lookUp binds a join to a jdbc table, and returns the columns of both sides as they are.
func (p *planner) lookUp(left *relation, j *syntax.Join, n *names) (*relation, error) {
	t, o, err := p.lookupTable(left, j, n)
	if err != nil {
		return nil, err
	}
	width := len(left.columns)
	join := &lookupNode{input: left.node, width: width, Lookup: Lookup{Left: j.Kind == syntax.LeftJoin}}
	if err := p.configureLookup(&join.Lookup, t, o); err != nil {
		return nil, err
	}
	right, values, err := p.tableColumns(t, func(c *syntax.Column) (*expr.Expr, error) {
		if c.Metadata != "" {
			return nil, c.Name.Errorf("a jdbc table has no METADATA; remove the column")
		}
		join.Columns = append(join.Columns, value.Field{Name: c.Name.Text, Type: c.Type})
		return expr.Column(width+len(join.Columns)-1, c.Name.Text, c.Type), nil
	})
	if err != nil {
		return nil, err
	}
	right, err = rename(right, j.Table.Columns)
	if err != nil {
		return nil, err
	}
	qualify(right, j.Table)
	columns := slices.Concat(left.columns, right)
	var row []*expr.Expr
	for i, c := range columns {
		if i < width {
			row = append(row, c.reference(i))
		} else {
			columns[i].timeAttribute = noTimeAttribute
			row = append(row, values[i-width])
		}
	}
	conditions, err := p.lookupConditions(columns[:width], columns[width:], j)
	if err != nil {
		return nil, err
	}
	conditions, err = tryEach(conditions, func(e *expr.Expr) (*expr.Expr, error) { return p.inline(e, row) })
	if err != nil {
		return nil, err
	}
	pos := j.Pos
	if j.On != nil {
		pos = j.On.Pos
	}
	if err := join.match(p, conditions, pos); err != nil {
		return nil, err
	}
	if err := join.nullUnmatched(p, row[width:]); err != nil {
		return nil, err
	}
	return &relation{&projectNode{join, row}, columns}, p.spend(len(columns))
}

// lookupTable checks that a join is a lookup, and returns its table.
func (p *planner) lookupTable(left *relation, j *syntax.Join, n *names) (*syntax.CreateTable, *option.Set, error) {
	f := j.Table
	if j.Kind != syntax.InnerJoin && j.Kind != syntax.LeftJoin {
		return nil, nil, j.Errorf("a jdbc table is looked up for each row of the stream, so a join can't keep its rows that have no match; " + cdcAdvice)
	}
	if f.AsOf != nil && !isProctime(f.AsOf) {
		asOf, err := p.scope(left.columns, "AS OF").bind(f.AsOf)
		if err != nil {
			return nil, nil, err
		}
		if asOf.Op != expr.OpColumn || left.columns[asOf.Index].timeAttribute != processingTime {
			return nil, nil, f.AsOf.Errorf("event-time temporal joins are not supported: a lookup sees the table as it is now; write AS OF PROCTIME(), or a column AS PROCTIME()")
		}
	}
	t, err := n.table(f.Table)
	if err != nil {
		return nil, nil, err
	}
	o, _, err := p.openTable(t, f.Hints, lookedUp, jdbcConnector)
	return t, o, err
}

func (p *planner) configureLookup(l *Lookup, t *syntax.CreateTable, o *option.Set) error {
	address, table := p.jdbcTable(t, lookedUp, o)
	l.URL = address.URL
	l.Table = table
	p.fallbackURL = cmp.Or(p.fallbackURL, address.URL)
	l.configureCache(o)
	return o.Err()
}

// configureCache reads Flink's two sets of cache options: the partial-cache ones,
// which count only with 'lookup.cache' = 'PARTIAL', and the older lookup.cache.* ones.
func (l *Lookup) configureCache(o *option.Set) {
	const partial = "lookup.partial-cache."
	rows := o.Count(o.First(partial+"max-rows", "lookup.cache.max-rows"), defaultCacheRows)
	l.CacheRows = int(min(rows, math.MaxInt32))

	// A row expires no later for counting from its read than from its last use.
	expiry := min(o.Duration(partial+"expire-after-write", untilEvicted), o.Duration(partial+"expire-after-access", untilEvicted))
	switch kind := o.Choice("lookup.cache", "NONE", "PARTIAL", "FULL"); {
	case rows == 0, kind == "NONE" && o.Has("lookup.cache"):
	case kind == "PARTIAL" && (expiry != untilEvicted || o.Has(partial+"max-rows")):
		l.CacheTTL = expiry
	default:
		l.CacheTTL = o.Duration("lookup.cache.ttl", 0)
	}
	misses := o.Choice(o.First(partial+"cache-missing-key", "lookup.cache.caching-missing-key"), "true", "false")
	l.CacheMisses = l.CacheTTL > 0 && misses == "true"
}

// match splits the conditions into the keys to look up and the rest.
func (n *lookupNode) match(p *planner, conditions []*expr.Expr, pos syntax.Pos) (err error) {
	var rest []*expr.Expr
	for _, condition := range slices.Concat(each(conditions, conjuncts)...) {
		covered := n.addKey(condition)
		if !covered {
			rest = append(rest, condition)
		}
	}
	if n.Keys == nil {
		return pos.Errorf("a lookup join needs a column of %s to equal a value of the stream, as in ON z.id = r.zone_id; %s", n.Table.label(), cdcAdvice)
	}
	n.Condition, err = p.conjunction(rest)
	return err
}

// addKey takes a key from an equality, and reports whether matching on that key makes the equality redundant.
func (n *lookupNode) addKey(condition *expr.Expr) bool {
	if condition.Op != "=" {
		return false
	}
	for side, key := range condition.Args {
		probe := condition.Args[1-side]
		widened := false
		if key.Op == "CAST" && key.Type.IsNumeric() && key.Args[0].Type.IsExact() && widens(key.Args[0].Type, key.Type) {
			key = key.Args[0]
			widened = true
		}
		if key.Op != expr.OpColumn || key.Index < n.width || key.Type.IsNested() || slices.Contains(n.Keys, key.Index-n.width) ||
			refersTo(probe, func(i int) bool { return i >= n.width }) {
			continue
		}
		// A value that the key's type can't hold matches nothing.
		if converted, err := expr.TryCast(probe, key.Type); err == nil {
			if probe.Type.Equal(key.Type) {
				converted = probe
			}
			n.Keys = append(n.Keys, key.Index-n.width)
			n.Probes = append(n.Probes, converted)
			return !widened && converted == probe
		}
	}
	return false
}

func widens(from, to value.Type) bool {
	common, ok := expr.CommonType(from, to)
	return ok && common.Equal(to)
}

// nullUnmatched makes computed columns NULL where a left join finds no row.
func (n *lookupNode) nullUnmatched(p *planner, values []*expr.Expr) error {
	key := n.Columns[n.Keys[0]]
	found, err := p.callFunction(p.insertPos, "IS NOT NULL", expr.Column(n.width+n.Keys[0], key.Name, key.Type))
	for i, e := range values {
		if err == nil && n.Left && e.Op != expr.OpColumn {
			values[i], err = p.callFunction(p.insertPos, "CASE", found, e, expr.Literal(value.Null, e.Type))
		}
	}
	return err
}

func (n *lookupNode) lower(p *planner, need columnSet, grouped bool) ([]*flowDraft, error) {
	need.add(stepDraft{Step: &n.Lookup}.expressions()...)
	for _, key := range n.Keys {
		need[n.width+key] = true
	}
	var used []int
	for _, i := range slices.Sorted(maps.Keys(need)) {
		if i >= n.width {
			used = append(used, i-n.width)
		}
	}
	// An inner join drops rows, and must not do so before they have formed their sessions.
	flows, err := n.input.lower(p, need.below(n.width), grouped && n.Left)
	if err != nil {
		return nil, err
	}
	for _, f := range flows {
		l := n.Lookup
		l.Columns = itemsAt(n.Columns, used)
		l.Keys = each(n.Keys, func(key int) int { return slices.Index(used, key) })
		l.Probes, err = p.inlineAll(n.Probes, f)
		if err != nil {
			return nil, err
		}
		prefix := f.lookupLabel(l.Table)
		added := p.addStep(f, &l, each(l.Columns, func(c value.Field) value.Field { return value.Field{Name: prefix + "." + c.Name, Type: c.Type} }))
		f.columns = append(f.columns, make([]*expr.Expr, len(n.Columns))...)
		for i, position := range used {
			f.columns[n.width+position] = added[i]
		}
		if l.Condition != nil {
			l.Condition, err = p.inline(l.Condition, f.columns)
			if err != nil {
				return nil, err
			}
		}
	}
	return flows, nil
}

// lookupLabel tells apart several joins to one table, without their aliases.
func (f *flowDraft) lookupLabel(table TableName) string {
	number := 1
	for _, s := range f.steps {
		if l, ok := s.Step.(*Lookup); ok && l.Table.Name == table.Name {
			number++
		}
	}
	return numbered(table.Name, number)
}

// numbered names the nth of several things that share a name.
func numbered(name string, n int) string {
	if n == 1 {
		return name
	}
	return fmt.Sprintf("%s#%d", name, n)
}
