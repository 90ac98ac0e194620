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

type searchBlock struct {
	Given     []statement.Column
	Statement string
}

// search has the server go through the writes in order, and halve each stretch that
// fails until it has the unit at fault. The round trips are the same few however many
// rows are refused. It uses a DO block, which needs no right and leaves nothing in
// the connection; that takes no parameters, so SQL cursors carry the rows in and the faults out.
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
	err = s.inSavepoint(tx, func() error {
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
			found, isRowFault := s.rowFault(failure)
			if !isRowFault {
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
