package plan

import (
	"cmp"
	"slices"
	"strings"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// Unnest repeats the row for each element of a collection, or for each of a list of rows, and
// appends that. An element that is a ROW is appended as its fields, and a MAP's as its key and value.
type Unnest struct {
	Collection *expr.Expr     // an ARRAY, a MAP or a MULTISET, or else
	Rows       [][]*expr.Expr // each has a value for each of the Columns
	Ordinality bool           // the last of the Columns is the element's place, from 1
	Columns    []value.Field
	Condition  *expr.Expr // over the joined row; may be nil
	Left       bool       // a row that is joined with nothing comes out once, with NULLs
}

func (*Unnest) step() {}

// Expressions lists what the step computes.
func (u *Unnest) Expressions() []*expr.Expr {
	all := append(slices.Concat(u.Rows...), u.Collection, u.Condition)
	return slices.DeleteFunc(all, func(e *expr.Expr) bool { return e == nil })
}

// rewritten returns a copy of the step with each of its expressions replaced.
func (u *Unnest) rewritten(replace func(*expr.Expr) *expr.Expr) *Unnest {
	copied := *u
	copied.Rows = each(u.Rows, func(row []*expr.Expr) []*expr.Expr { return each(row, replace) })
	if u.Collection != nil {
		copied.Collection = replace(u.Collection)
	}
	if u.Condition != nil {
		copied.Condition = replace(u.Condition)
	}
	return &copied
}

func (p *planner) describeUnnest(u *Unnest) string {
	text := "JOIN VALUES " + strings.Join(each(u.Rows, func(row []*expr.Expr) string { return "(" + p.texts(row) + ")" }), ", ")
	if u.Collection != nil {
		text = "JOIN UNNEST(" + p.text(u.Collection) + ")"
	}
	if u.Ordinality {
		text += " WITH ORDINALITY"
	}
	if u.Condition != nil {
		text += " ON " + p.text(u.Condition)
	}
	if u.Left {
		return "LEFT " + text
	}
	return text
}

// unnestNode is its input's row, then the columns that an Unnest step appends.
type unnestNode struct {
	Unnest
	input node
	width int // of the input
	// forGrouping is set if the step makes grouping sets. It then drops no row, so the GROUP BY
	// after it can still form the input's sessions.
	forGrouping bool
}

// unnest binds the join of some rows to an UNNEST.
func (p *planner) unnest(left *relation, j *syntax.Join, _ *names) (*relation, error) {
	call := j.Table.Unnest
	if len(call.Collections) != 1 {
		return nil, j.Table.Errorf("UNNEST takes one ARRAY, MAP or MULTISET; to pair the elements of two arrays, " +
			"unnest one WITH ORDINALITY and index the other")
	}
	collection, err := p.scope(left.columns, "UNNEST").bind(call.Collections[0])
	if err != nil {
		return nil, err
	}
	step := Unnest{Collection: collection, Ordinality: call.Ordinality}
	switch t := collection.Type; {
	case t.Kind == value.KindMap && !t.Multiset:
		step.Columns = []value.Field{{Name: "KEY", Type: t.Item(0)}, {Name: "VALUE", Type: t.Item(1)}}
	case t.Kind != value.KindMap && t.Kind != value.KindArray:
		return nil, call.Collections[0].Errorf("UNNEST takes an ARRAY, a MAP or a MULTISET, but this is %s", t)
	case t.Item(0).Kind == value.KindRow:
		step.Columns = slices.Clone(t.Item(0).Fields)
	default:
		step.Columns = []value.Field{{Name: cmp.Or(j.Table.Alias, "EXPR$0"), Type: t.Item(0)}}
	}
	if call.Ordinality {
		step.Columns = append(step.Columns, value.Field{Name: "ORDINALITY", Type: value.IntType})
	}
	return p.joinStep(left, j, step)
}

// joinStep binds a join whose right side a step makes from each left row.
func (p *planner) joinStep(left *relation, j *syntax.Join, step Unnest) (*relation, error) {
	if j.Kind != syntax.InnerJoin && j.Kind != syntax.LeftJoin || j.Using != nil || j.Natural {
		return nil, j.Errorf("UNNEST is joined with CROSS JOIN, a comma, or [LEFT] JOIN ... ON")
	}
	added, err := rename(each(step.Columns, func(f value.Field) column { return column{name: f.Name, typ: f.Type, pos: j.Pos} }), j.Table.Columns)
	if err != nil {
		return nil, err
	}
	qualify(added, j.Table)
	columns := slices.Concat(left.columns, added)
	if j.On != nil {
		step.Condition, err = p.scope(columns, "ON").condition(j.On)
		if err != nil {
			return nil, err
		}
		if step.Condition.Op == expr.OpLiteral && step.Condition.Value.Bool() {
			step.Condition = nil
		}
	}
	step.Left = j.Kind == syntax.LeftJoin
	return &relation{&unnestNode{Unnest: step, input: left.node, width: len(left.columns)}, columns}, p.spend(len(columns))
}

func (n *unnestNode) lower(p *planner, need columnSet, grouped bool) ([]*flowDraft, error) {
	flows, err := n.input.lower(p, need.add(n.Expressions()...).below(n.width), grouped && n.forGrouping)
	if err != nil {
		return nil, err
	}
	for _, f := range flows {
		added := p.newColumns(n.labelledColumns(f))
		f.columns = slices.Concat(f.columns, added)
		step := n.rewritten(func(e *expr.Expr) *expr.Expr {
			inlined, tooLarge := p.inline(e, f.columns)
			err = cmp.Or(err, tooLarge)
			return inlined
		})
		if err != nil {
			return nil, err
		}
		f.steps = append(f.steps, stepDraft{step, added})
	}
	return flows, nil
}

// labelledColumns returns the step's columns as a job's definition names them: without the
// query's aliases, and apart from those of the flow's earlier such steps.
func (n *unnestNode) labelledColumns(f *flowDraft) []value.Field {
	if n.forGrouping {
		return n.Columns
	}
	number := 1
	for _, s := range f.steps {
		if _, isUnnest := s.Step.(*Unnest); isUnnest {
			number++
		}
	}
	label := numbered("VALUES", number)
	columns := slices.Clone(n.Columns)
	if n.Collection != nil {
		label = numbered("UNNEST", number)
		if t := n.Collection.Type; t.Item(0).Kind != value.KindRow && (t.Kind == value.KindArray || t.Multiset) {
			columns[0].Name = "element"
		}
	}
	for i := range columns {
		columns[i].Name = label + "." + columns[i].Name
	}
	return columns
}
