package plan

import (
	"slices"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// insertDraft is an Insert whose flows are drafts.
type insertDraft struct {
	*Insert
	flows    []*flowDraft
	pinned   bool  // see sortByDefinition
	required []int // the sink's columns that must not be NULL
}

// insert binds an INSERT, and lowers it into the flows that end in its sink.
func (p *planner) insert(st *syntax.Insert, n *names) (*insertDraft, error) {
	p.insertPos = st.Pos
	t, err := n.table(st.Table)
	if err != nil {
		return nil, err
	}
	rows, err := p.query(st.Query, n)
	if err != nil {
		return nil, err
	}
	if st.Shown {
		renameForShowing(rows.columns)
	}
	if t.As != nil {
		t = tableOf(t, rows.columns)
	}
	sink, err := p.sink(t, st.Hints)
	if err != nil {
		return nil, err
	}
	p.rowsAreFinal = sink.appendOnly() && p.emit != "on-update"
	values, err := sinkValues(st, t, sink, rows.columns)
	if err != nil {
		return nil, err
	}
	sortFor(sink, rows)
	flows, err := p.lower(&projectNode{rows.node, values}, allColumns(len(values)))
	if err != nil {
		return nil, err
	}
	if st.OnConflict != nil {
		flows, err = p.resolveConflicts(*st.OnConflict, flows, sink)
		if err != nil {
			return nil, err
		}
	}
	for _, f := range flows {
		f.dropUnusedRandom()
		if err := p.checkMirror(f, sink); err != nil {
			return nil, err
		}
	}
	flows, err = p.forwardSourceRows(flows)
	if err != nil {
		return nil, err
	}
	if err := p.checkAppends(flows, sink); err != nil {
		return nil, err
	}
	pinOutputs(flows)
	return &insertDraft{Insert: &Insert{Sink: sink}, flows: flows, required: p.requiredColumns(t, sink)}, nil
}

// tableOf completes CREATE TABLE AS with the columns of its query.
func tableOf(declared *syntax.CreateTable, columns []column) *syntax.CreateTable {
	t := *declared
	t.Columns = slices.Clone(t.Columns)
	for _, c := range columns {
		if !slices.ContainsFunc(declared.Columns, func(own *syntax.Column) bool { return own.Name.Text == c.name }) {
			t.Columns = append(t.Columns, &syntax.Column{Name: syntax.Name{Pos: c.pos, Text: c.name}, Type: c.typ})
		}
	}
	return &t
}

// sinkValues returns the value of each of the sink's columns, over the query's.
func sinkValues(st *syntax.Insert, t *syntax.CreateTable, sink *Sink, given []column) ([]*expr.Expr, error) {
	physical := physicalFields(t)
	declared := fieldNames(physical)
	targets := declared
	switch {
	case st.Columns != nil:
		positions, err := findColumns(st.Columns, declared)
		if err != nil {
			return nil, err
		}
		targets = itemsAt(declared, positions)
	case t.As == st.Query:
		targets = columnNames(given)
	}
	if len(targets) != len(given) {
		return nil, st.Query.Errorf("the query gives %d columns (%s), but %s takes %d (%s); they are matched by position",
			len(given), listNames(columnNames(given)), st.Table, len(targets), listNames(targets))
	}
	values := make([]*expr.Expr, len(sink.Columns))
	for i, field := range sink.Columns {
		from := sink.find(targets, field.Name)
		if from < 0 {
			if slices.Contains(sink.Key, i) {
				return nil, st.Errorf("the column list leaves out %s, which is in the PRIMARY KEY; add it", field.Name)
			}
			if physical[sink.find(declared, field.Name)].NotNull {
				return nil, st.Errorf("the column list leaves out %s, which is NOT NULL; add it", field.Name)
			}
			values[i] = expr.Literal(value.Null, field.Type)
			continue
		}
		var err error
		values[i], err = expr.Assign(given[from].reference(from), field.Type)
		if err != nil {
			return nil, given[from].pos.Errorf("column %d of the query is %s, which can't go into %s %s of %s; columns are matched by position, so reorder them or add a CAST",
				from+1, given[from].typ, field.Name, field.Type, st.Table)
		}
	}
	return values, nil
}
