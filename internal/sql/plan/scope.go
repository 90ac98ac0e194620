package plan

import (
	"cmp"
	"slices"
	"strings"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

// timeAttribute says whether a column is a time attribute, which windows need.
type timeAttribute uint8

const (
	noTimeAttribute timeAttribute = iota
	eventTime
	processingTime
)

// column is a column of a table or a query, as SQL sees it.
type column struct {
	name, table   string
	typ           value.Type
	pos           syntax.Pos // where a query selects it
	timeAttribute timeAttribute
	isWindowTime  bool      // a window_time, which stays a time attribute through GROUP BY
	isMerged      bool      // USING has merged it with another, so only its table's name reaches it
	rank          *rankNode // if it is a ROW_NUMBER that a WHERE can limit
}

// reference refers to the column at a position.
func (c column) reference(i int) *expr.Expr { return expr.Column(i, c.name, c.typ) }

// scope gives meaning to the expressions of one clause.
type scope struct {
	*planner
	columns []column
	clause  string // for messages
	// Only the clauses that follow GROUP BY have a selection.
	selection *selection
	aliases   []syntax.Item // what a name may mean if no column has it
}

func (p *planner) scope(columns []column, clause string) *scope {
	return &scope{planner: p, columns: columns, clause: clause}
}

// resolve finds the column that a path starts with; the rest of it are fields. With an
// error, the position is -1 if no column has the name.
func (s *scope) resolve(path syntax.Path) (int, syntax.Path, error) {
	const maxQualifiers = 3
	for skip := min(len(path)-1, maxQualifiers); skip >= 0; skip-- {
		matches := visibleAs(path[0].Text)
		if skip > 0 {
			matches = func(c column) bool { return c.name == path[skip].Text && c.table == path[skip-1].Text }
		}
		i := slices.IndexFunc(s.columns, matches)
		if i < 0 {
			continue
		}
		if slices.ContainsFunc(s.columns[i+1:], matches) {
			return 0, nil, path[skip].Errorf("there are several columns named %s; put the table's name before it, or rename one with AS", path[skip].Text)
		}
		return i, path[skip+1:], nil
	}
	return -1, nil, s.unknown(path)
}

func (s *scope) unknown(path syntax.Path) error {
	name := path[0]
	candidates := s.columns
	var tables []string
	if len(path) > 1 {
		if own := slices.DeleteFunc(slices.Clone(s.columns), func(c column) bool { return c.table != name.Text }); len(own) > 0 {
			name = path[1]
			candidates = own
		} else {
			for _, c := range s.columns {
				tables = append(tables, c.table)
			}
		}
	}
	known := columnNames(candidates)
	hint := suggest.Hint(name.Text, slices.Concat(known, tables))
	if slices.Contains(windowColumnNames[:], name.Text) {
		hint = "; it comes from a window function, as in FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' HOUR))"
	}
	return name.Errorf("unknown column %s%s", name.Text, cmp.Or(hint, "; the columns are "+listNames(known)))
}

// find returns the position of the column that a whole path names.
func (s *scope) find(path syntax.Path) (int, error) {
	i, fields, err := s.resolve(path)
	if err == nil && len(fields) > 0 {
		err = fields[0].Errorf("%s needs a column, not a field of one; give the field a name in a computed column or a view", s.clause)
	}
	return i, err
}

// bareFunctions are called without parentheses.
var bareFunctions = []string{"CURRENT_TIMESTAMP", "CURRENT_DATE", "CURRENT_TIME", "LOCALTIMESTAMP", "LOCALTIME", "PI"}

func (s *scope) reference(e *syntax.Expr) (*expr.Expr, error) {
	name := e.Path[0].Text
	if len(e.Path) == 1 && !slices.ContainsFunc(s.columns, func(c column) bool { return c.name == name }) {
		if slices.Contains(bareFunctions, e.Text) {
			return s.callFunction(e.Pos, e.Text)
		}
		if i := slices.IndexFunc(s.aliases, func(item syntax.Item) bool { return item.Alias == name }); i >= 0 {
			inner := *s
			inner.aliases = nil
			return inner.bind(s.aliases[i].Expr)
		}
	}
	var bound *expr.Expr
	path := s.pathOf(e)
	i, fields, err := s.resolve(path)
	switch {
	case err == nil:
		bound = s.column(i, e.Pos)
	case i < 0:
		bound, fields, err = s.outerReference(e, path, err)
	}
	if err != nil {
		return nil, err
	}
	for _, field := range fields {
		bound, err = s.callFunction(field.Pos, "FIELD", bound, expr.Literal(value.String(field.Text), value.StringType))
		if err != nil {
			return nil, err
		}
	}
	return bound, nil
}

func (s *scope) column(i int, pos syntax.Pos) *expr.Expr {
	e := s.columns[i].reference(i)
	if s.selection != nil {
		s.selection.positions[e] = pos
	}
	return e
}

func columnNames(columns []column) []string {
	return each(columns, func(c column) string { return c.name })
}

func fieldNames(fields []value.Field) []string {
	return each(fields, func(f value.Field) string { return f.Name })
}

// listNames lists names for a message.
func listNames(names []string) string {
	const most = 30
	if len(names) > most {
		return strings.Join(names[:most], ", ") + ", ..."
	}
	return strings.Join(names, ", ")
}
