package plan

import (
	"fmt"
	"strconv"

	"pgweir/internal/sql/syntax"
)

// Selects says what becomes of the queries that stand alone, without INSERT INTO.
type Selects int

// The fates of such queries. One that is shown becomes an INSERT into a print table of its own.
const (
	SkipSelects    Selects = iota // with a note
	ShowSelects                   // beside the INSERTs
	ShowLastSelect                // and nothing else: no other query and no INSERT
)

// take applies a statement to the script, unless it is one that is skipped.
func (p *planner) take(s *script, statement syntax.Statement) error {
	switch st := statement.(type) {
	case *syntax.CreateFunction:
		return p.declareFunction(st)
	case *syntax.Inspection:
		p.note("%s: %s is skipped, since it only prints", st.Place(), st.Keyword)
		return nil
	case *syntax.BareQuery:
		if p.options.Selects == SkipSelects {
			p.note("%s: the query is skipped, since it has no INSERT INTO; pgweir try and pgweir query print its rows", st.Place())
			s.skippedSelect = &st.Pos
			return nil
		}
		if p.options.Selects == ShowLastSelect {
			s.inserts = nil
			s.changed = nil
		}
		return s.show(st)
	}
	return s.apply(statement)
}

// show declares a print table for a query, and inserts the query's rows into it.
func (s *script) show(query *syntax.BareQuery) error {
	s.selects++
	name := syntax.Name{Pos: query.Pos, Text: numbered("select", s.selects)}
	err := s.createTable(&syntax.CreateTable{
		Creation: syntax.Creation{Name: syntax.Path{name}},
		Options:  []syntax.Option{{Key: "connector", Value: printConnector, KeyPos: query.Pos, ValuePos: query.Pos}},
		As:       query.Query,
	})
	if err == nil {
		s.inserts[len(s.inserts)-1].Shown = true
	}
	return err
}

// checkWork refuses a script that gives the command nothing to do. The end is that of the last file.
func (p *planner) checkWork(s *script, end syntax.Pos) error {
	switch {
	case p.options.Selects == ShowLastSelect && (len(s.inserts) != 1 || !s.inserts[0].Shown):
		return end.Errorf("the last statement must be a SELECT; pgweir run runs a job that writes")
	case len(s.inserts) > 0:
		return nil
	case s.skippedSelect != nil:
		return s.skippedSelect.Errorf("a query needs somewhere to write its rows; put INSERT INTO and a table before it, " +
			"or print them with pgweir query or pgweir try")
	}
	return end.Errorf("the job has no INSERT INTO statement, so it would do nothing; add one, or name the file that has it")
}

// renameForShowing gives each column a name that no other has and that Postgres can hold, as
// id and id0 for two columns named id.
func renameForShowing(columns []column) {
	const roomForNumber = 6
	taken := map[string]bool{}
	for i := range columns {
		name := columns[i].name
		stem := fmt.Sprintf("%.*s", (maxIdentifier-roomForNumber)/4, name) // a character takes up to four bytes
		if len(name) <= maxIdentifier-roomForNumber {
			stem = name
		}
		for n := 0; taken[Fold(name)] || len(name) > maxIdentifier; n++ {
			name = stem + strconv.Itoa(n)
		}
		taken[Fold(name)] = true
		columns[i].name = name
	}
}
