package result

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// rowStatement is the data of a statement that takes many rows to a result table.
type rowStatement struct {
	*Table
	template *statement.Template[rowStatement]
	Given    []statement.Column // the fields of the tuples
	// Source is a select list that gives the tuples as rows.
	Source string
	// Returning asks for the rows as the table has or had them.
	Returning bool
	// Equal and Null are the columns that "retract" finds a row by.
	Equal, Null []statement.Column
}

func (t *Table) statement(template *statement.Template[rowStatement], given []statement.Column) rowStatement {
	return rowStatement{Table: t, template: template, Given: given, Source: statement.Unnest(1, given)}
}

// runAll runs the statement on all the writes or on none.
func (s rowStatement) runAll(tx *db.Tx, writes []ingest.Write, each func([][]byte)) error {
	s.Returning = each != nil
	return s.guarded(tx, func() error { return tx.Bulk(s.template.Render(s), statement.TypesOf(s.Given), TuplesOf(writes), each) })
}

// run runs the statement on all the units that the table takes, and returns the others.
func (s rowStatement) run(tx *db.Tx, writes []ingest.Write) (Faults, error) {
	if len(writes) == 0 {
		return Faults{}, nil
	}
	return s.recoverFrom(tx, writes, s.runAll(tx, writes, nil))
}

// recoverFrom is the rest of run, after an attempt at all the writes has ended in err.
func (s rowStatement) recoverFrom(tx *db.Tx, writes []ingest.Write, err error) (Faults, error) {
	found, isRows := s.rowFault(err)
	switch {
	case !isRows:
		return Faults{}, err
	case UnitsEnd(writes, 1) == len(writes):
		return Faults{writes[0].Unit: found}, nil
	default:
		return s.search(tx, writes)
	}
}

type searchBlock struct {
	Given     []statement.Column
	Statement string
}

// search has the server go through the writes in order, and halve each stretch that
// fails until it has the unit at fault. The round trips are the same few however many
// rows are refused. It uses a DO block, which needs no right and leaves nothing in
// the session; that takes no parameters, so cursors carry the rows in and the faults out.
func (s rowStatement) search(tx *db.Tx, writes []ingest.Write) (Faults, error) {
	carriers := statement.TypesOf(s.Given)
	s.Given, writes = jsonAsText(s.Given, writes)
	types := append(statement.TypesOf(s.Given), db.IntType, db.IntType)
	tuples, err := paginate(writes)
	if err != nil {
		return nil, err
	}
	sources := make([]string, len(s.Given))
	for i, given := range s.Given {
		sources[i] = fmt.Sprintf("unnest(pgweir_%d[pgweir_first:pgweir_last])::%s AS %s", i+1, carriers[i].Name, statement.Ident(given.Name))
	}
	s.Source = strings.Join(sources, ", ")
	block := searchSQL.Render(searchBlock{s.Given, s.template.Render(s)})

	refused := Faults{}
	err = s.guarded(tx, func() error {
		if err := tx.Bulk(declarePagesSQL.Render(s), types, tuples, nil); err != nil {
			return err
		}
		if err := tx.Script("DO " + statement.Literal(block)); err != nil {
			return err
		}
		var general error // a refusal that is no row's fault
		err := tx.Bulk("FETCH ALL FROM pgweir_faults", nil, nil, func(fields [][]byte) {
			failure := &pgconn.PgError{
				Severity: "ERROR", Code: string(fields[1]), Message: string(fields[2]),
				TableName: string(fields[3]), ColumnName: string(fields[4]), ConstraintName: string(fields[5]),
			}
			found, isRows := s.rowFault(failure)
			if !isRows {
				general = failure
			}
			refused[writes[db.IntType.Decode(fields[0]).Int()-1].Unit] = found
		})
		if err != nil {
			return err
		}
		tx.Later("CLOSE pgweir_faults")
		return general
	})
	return refused, err
}

// jsonAsText makes jsonb fields travel as text. Postgres parses jsonb as it receives a
// statement's parameters, where one bad value would fail them all.
func jsonAsText(columns []statement.Column, writes []ingest.Write) ([]statement.Column, []ingest.Write) {
	isJSON := func(column statement.Column) bool { return column.Type.OID == pgtype.JSONBOID }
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
	for i, column := range columns {
		if isJSON(column) {
			columns[i].Type = pgwire.As(pgtype.TextOID, column.Type.Value)
		}
	}
	return columns, texts
}

// paginate cuts writes into pages, since taking a slice of an array costs as much as the
// array is long. To each tuple it adds where in its page its unit ends, and to a page's
// first tuple where the page ends. Places count from 1.
func paginate(writes []ingest.Write) ([]pgwire.Tuple, error) {
	const pageRows = 512
	places := db.NewRowSet(db.IntType, db.IntType)
	for start := 0; start < len(writes); {
		page := writes[start:UnitsEnd(writes, min(start+pageRows, len(writes)))]
		pageEnd := value.Int(int64(start + len(page)))
		for i := range page {
			places.Add(value.Int(int64(UnitsEnd(page, i+1))), pageEnd)
			pageEnd = value.Null
		}
		start += len(page)
	}
	tuples := places.Take()
	for i, write := range writes {
		tuples[i] = slices.Concat(write.Tuple, tuples[i])
	}
	return tuples, places.Err
}
