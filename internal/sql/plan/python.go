package plan

import (
	"cmp"
	"context"
	"io"
	"slices"

	"pgweir/internal/python"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// Files is job files that have been read, with the scripts among them turned into SQL.
type Files struct {
	SQL     []syntax.File
	Scripts map[string]*python.Script // by path
}

// Read reads job files, and runs those that are scripts. Unless it is interrupted, its error is a *syntax.Error.
func Read(paths []string, options Options) (*Files, error) {
	files := &Files{Scripts: map[string]*python.Script{}}
	for _, path := range paths {
		file, err := readFile(path)
		if err == nil && python.IsScript(path) {
			file, err = files.runScript(file, options)
		}
		if err != nil {
			files.Close()
			return nil, err
		}
		files.SQL = append(files.SQL, file)
	}
	return files, nil
}

// Close ends the scripts' processes.
func (f *Files) Close() {
	for _, script := range f.Scripts {
		script.Close()
	}
}

func (f *Files) runScript(source syntax.File, options Options) (syntax.File, error) {
	earlier := slices.Clip(f.SQL)
	script, err := python.Run(cmp.Or(options.Context, context.Background()), source, python.Host{
		Describe: func(statements syntax.File) ([]value.Field, error) {
			return describeLast(append(earlier, statements), options)
		},
		Output: cmp.Or(options.ScriptOutput, io.Discard),
	})
	if err != nil {
		return syntax.File{}, err
	}
	f.Scripts[source.Name] = script
	return script.SQL, nil
}

// describeLast returns the columns of what the last statement of some files declares: a view, a table,
// or, if that is only LIKE another, the other table or view.
func describeLast(files []syntax.File, options Options) ([]value.Field, error) {
	options.Offline = true
	p := newPlanner(options, nil)
	var statements []syntax.Statement
	for _, file := range files {
		parsed, err := syntax.Parse(file, option.Public)
		if err != nil {
			return nil, err
		}
		statements = append(statements, parsed.Statements...)
	}
	s := newScript()
	for _, statement := range statements[:len(statements)-1] {
		if err := p.take(s, statement); err != nil {
			return nil, err
		}
	}
	if err := p.configure(s.settings, files[len(files)-1].Name); err != nil {
		return nil, err
	}
	columns, err := p.declaredColumns(statements[len(statements)-1], &names{catalog: s.catalog, namespace: s.namespace})
	return each(columns, func(c column) value.Field { return value.Field{Name: c.name, Type: c.typ} }), err
}

func (p *planner) declaredColumns(statement syntax.Statement, n *names) ([]column, error) {
	switch st := statement.(type) {
	case *syntax.CreateView:
		p.insertPos = st.Query.Pos
		rows, err := p.query(st.Query, n)
		if err != nil {
			return nil, err
		}
		return rename(rows.columns, st.Columns)
	case *syntax.CreateTable:
		p.insertPos = st.Name.Last().Pos
		if st.Like != nil && len(st.Columns) == 0 {
			return p.columnsOfName(st.Like.Table, n)
		}
		columns, _, err := p.tableColumns(st, func(c *syntax.Column) (*expr.Expr, error) {
			return expr.Column(p.newIDs(1), c.Name.Text, c.Type), nil
		})
		return columns, err
	default:
		return nil, syntax.Outside("sql_query").Errorf("it takes one query, with no statement after it")
	}
}

func (p *planner) columnsOfName(path syntax.Path, n *names) ([]column, error) {
	e, err := n.find(path)
	if err != nil {
		return nil, err
	}
	if e.table != nil {
		return p.declaredColumns(e.table, n)
	}
	return p.declaredColumns(e.view, &names{catalog: n.catalog, namespace: e.namespace})
}
