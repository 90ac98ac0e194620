package pgstate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
)

// rowStatement is the data of a statement that takes many rows to a result table.
type rowStatement struct {
	*resultTable
	name  string
	Given []column // the fields of the tuples
	// Source is a select list that gives the tuples as rows.
	Source string
	// Returning asks for the rows as the table has or had them.
	Returning bool
	// Equal and Null are the columns that "retract" finds a row by.
	Equal, Null []column
}

func (t *resultTable) statement(name string, given []column) rowStatement {
	return rowStatement{resultTable: t, name: name, Given: given, Source: unnest(1, given)}
}

// runAll runs the statement on all the writes or on none.
func (s rowStatement) runAll(c *commit, writes []ingest.Write, each func([][]byte)) error {
	s.Returning = each != nil
	return s.guarded(c, func() error { return c.bulk(render(s.name, s), typesOf(s.Given), tuplesOf(writes), each) })
}

// run runs the statement on all the units that the table takes, and returns the others.
func (s rowStatement) run(c *commit, writes []ingest.Write) (faults, error) {
	if len(writes) == 0 {
		return faults{}, nil
	}
	return s.recoverFrom(c, writes, s.runAll(c, writes, nil))
}

// recoverFrom is the rest of run, after an attempt at all the writes has ended in err.
func (s rowStatement) recoverFrom(c *commit, writes []ingest.Write, err error) (faults, error) {
	found, isRows := s.rowFault(err)
	switch {
	case !isRows:
		return faults{}, err
	case unitsEnd(writes, 1) == len(writes):
		return faults{writes[0].Unit: found}, nil
	default:
		return s.search(c, writes)
	}
}

// search has the server go through the writes in order, and halve each stretch that
// fails until it has the unit at fault. The round trips are the same few however many
// rows are refused. It uses a DO block, which needs no right and leaves nothing in
// the session; that takes no parameters, so cursors carry the rows in and the faults out.
func (s rowStatement) search(c *commit, writes []ingest.Write) (faults, error) {
	carriers := typesOf(s.Given)
	s.Given, writes = jsonAsText(s.Given, writes)
	types := append(typesOf(s.Given), intType, intType)
	tuples, err := paginate(writes)
	if err != nil {
		return nil, err
	}
	sources := make([]string, len(s.Given))
	for i, given := range s.Given {
		sources[i] = fmt.Sprintf("unnest(pgweir_%d[pgweir_first:pgweir_last])::%s AS %s", i+1, carriers[i].Name, ident(given.Name))
	}
	s.Source = strings.Join(sources, ", ")
	block := render("search", struct {
		Given     []column
		Statement string
	}{s.Given, render(s.name, s)})

	refused := faults{}
	err = s.guarded(c, func() error {
		if err := c.bulk(render("declare pages", s), types, tuples, nil); err != nil {
			return err
		}
		if err := c.script("DO " + literal(block)); err != nil {
			return err
		}
		var general error // a refusal that is no row's fault
		err := c.bulk("FETCH ALL FROM pgweir_faults", nil, nil, func(fields [][]byte) {
			failure := &pgconn.PgError{
				Severity: "ERROR", Code: string(fields[1]), Message: string(fields[2]),
				TableName: string(fields[3]), ColumnName: string(fields[4]), ConstraintName: string(fields[5]),
			}
			found, isRows := s.rowFault(failure)
			if !isRows {
				general = failure
			}
			refused[writes[intType.Decode(fields[0]).Int()-1].Unit] = found
		})
		if err != nil {
			return err
		}
		c.later("CLOSE pgweir_faults")
		return general
	})
	return refused, err
}

// jsonAsText makes jsonb fields travel as text. Postgres parses jsonb as it receives a
// statement's parameters, where one bad value would fail them all.
func jsonAsText(columns []column, writes []ingest.Write) ([]column, []ingest.Write) {
	isJSON := func(c column) bool { return c.Type.OID == pgtype.JSONBOID }
	if !slices.ContainsFunc(columns, isJSON) {
		return columns, writes
	}
	texts := slices.Clone(writes)
	for n, write := range writes {
		texts[n].Tuple = nil
		for i, field := range write.Tuple.Fields() {
			if field != nil && isJSON(columns[i]) {
				field = field[1:] // the format's version
			}
			texts[n].Tuple = pgwire.AppendField(texts[n].Tuple, field)
		}
	}
	columns = slices.Clone(columns)
	for i, c := range columns {
		if isJSON(c) {
			columns[i].Type = pgwire.As(pgtype.TextOID, c.Type.Value)
		}
	}
	return columns, texts
}

// paginate cuts writes into pages, since taking a slice of an array costs as much as the
// array is long. To each tuple it adds where in its page its unit ends, and to a page's
// first tuple where the page ends. Places count from 1.
func paginate(writes []ingest.Write) ([]pgwire.Tuple, error) {
	const pageRows = 512
	places := newRowSet(intType, intType)
	for start := 0; start < len(writes); {
		page := writes[start:unitsEnd(writes, min(start+pageRows, len(writes)))]
		pageEnd := value.Int(int64(start + len(page)))
		for i := range page {
			places.add(value.Int(int64(unitsEnd(page, i+1))), pageEnd)
			pageEnd = value.Null
		}
		start += len(page)
	}
	tuples := places.take()
	for i, write := range writes {
		tuples[i] = slices.Concat(write.Tuple, tuples[i])
	}
	return tuples, places.err
}

// unitsEnd returns the first place from n on that isn't inside a unit.
func unitsEnd(writes []ingest.Write, n int) int {
	for n < len(writes) && writes[n].Unit == writes[n-1].Unit {
		n++
	}
	return n
}

func tuplesOf(writes []ingest.Write) []pgwire.Tuple {
	tuples := make([]pgwire.Tuple, len(writes))
	for i, write := range writes {
		tuples[i] = write.Tuple
	}
	return tuples
}

// where returns a copy of the items that meet a condition.
func where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
