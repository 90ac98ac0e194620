package result

import (
	"pgweir/internal/ingest"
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
	// Equal and Null are the columns that retract.sql finds a row by.
	Equal, Null []statement.Column
}

func (t *Table) statement(template *statement.Template[rowStatement], given []statement.Column) rowStatement {
	return rowStatement{Table: t, template: template, Given: given, Source: statement.Unnest(1, given)}
}

// runAll runs the statement on all the writes or on none.
func (s rowStatement) runAll(tx *db.Tx, writes []ingest.Write, each func([][]byte)) error {
	s.Returning = each != nil
	return s.inSavepoint(tx, func() error { return tx.Bulk(s.template.Render(s), statement.TypesOf(s.Given), TuplesOf(writes), each) })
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
	found, isRowFault := s.rowFault(err)
	switch {
	case !isRowFault:
		return Faults{}, err
	case UnitsEnd(writes, 1) == len(writes):
		return Faults{writes[0].Unit: found}, nil
	default:
		return s.search(tx, writes)
	}
}
