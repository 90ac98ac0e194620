package pgstate

import (
	"fmt"
	"slices"
	"time"

	"pgweir/internal/sql/aggregate"
	"pgweir/windows"
)

// openView is what the template needs to show a stage's open windows in SQL alone,
// so that it works while the job is stopped.
type openView struct {
	Name, Comment, Job string
	Number             int
	State              *relation
	Results            []viewColumn
	Rows               string

	Windowed, Sliced, Cumulate, Partial bool

	Bounds       string // the table that has window_start and window_end
	Size, Stride int64
	Origin       string
}

type viewColumn struct{ Name, SQL string }

func (st *stage) viewSQL() string {
	window := st.window
	view := openView{
		Name: ident("pgweir", st.name("open")), Job: st.job.Name, Number: st.Stage.Number, State: st.state.relation,
		Comment: fmt.Sprintf("The windows of INSERT INTO %s that the watermark has not closed, with their aggregates so far.", st.Stage.Insert.Name),
		Rows:    "sum(s." + aggregate.RowsColumn + ")::bigint", Bounds: "w",

		Windowed: window.Kind != windows.None, Sliced: window.Kind != windows.None && window.Kind != windows.Session,
		Cumulate: window.Kind == windows.Cumulate, Partial: !window.Single() && st.inputs == nil,
		Size: window.Size, Stride: window.Stride(),
		Origin: "timestamp " + literal(time.UnixMilli(window.Offset).UTC().Format("2006-01-02 15:04:05.000")),
	}
	if window.Kind == windows.Session {
		view.Bounds = "s"
	}
	if st.inputs != nil {
		view.Rows = "count(*)"
	}
	for i, call := range st.Stage.Aggregates {
		name := call.Name
		if reservedName.MatchString(name) || slices.ContainsFunc(st.state.Keys, func(c column) bool { return c.Name == name }) {
			name = fmt.Sprintf("a%d_%s", i+1, name)
		}
		view.Results = append(view.Results, viewColumn{name, st.resultSQL(i)})
	}
	return render("open view", view)
}

// resultSQL computes an aggregate from whatever the stage keeps of it.
func (st *stage) resultSQL(i int) string {
	call := st.Stage.Aggregates[i]
	qualified := func(table string, columns []column) (list []string) {
		for _, c := range columns {
			list = append(list, table+"."+ident(c.Name))
		}
		return list
	}
	if st.inputs != nil {
		values, filter := qualified("s", st.state.Partials), ""
		if call.Filter != aggregate.NoFilter {
			filter = values[call.Filter]
		}
		return aggregate.DirectSQL(call, pick(values, call.Args), filter, "s."+timeColumn.Name)
	}
	set := slices.Index(st.Layout.Distinct, i)
	if set < 0 || st.window.Single() {
		return st.Layout.SQL(i)
	}
	table, keys := st.values[set], len(st.state.Keys)
	return render("distinct in window", struct {
		SQL               string
		Values            *relation
		Session, Retracts bool
	}{
		aggregate.DirectSQL(call, qualified("v", table.Columns[table.keysAt+keys:][:len(call.Args)]), "", ""),
		&relation{Name: table.Name, Keys: st.state.Keys}, st.window.Kind == windows.Session, st.Stage.Retracts,
	})
}
