package result

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

// Fault is why a table refused a row. In its reason, whatever may come from the data
// is in double quotes, and no name is: the log and pgweir.status leave quoted text out.
type Fault struct {
	Kind   FaultKind
	Reason string
}

// FaultKind sorts faults by what may mend them.
type FaultKind int

const (
	FaultOther      FaultKind = iota
	FaultValue                // a column's type can't hold the value
	FaultPartition            // no partition takes the row
	FaultForeignKey           // its parent is missing, or it is to go and has children
	FaultConflict             // another row holds its place in a unique or exclusion constraint
)

// MayPass reports whether the same row may be taken later, with nothing mended.
func (f Fault) MayPass() bool {
	return f.Kind == FaultPartition || f.Kind == FaultForeignKey || f.Kind == FaultConflict
}

// Faults lists the refused units of some writes.
type Faults map[int32]Fault

// Has reports whether a unit was refused.
func (f Faults) Has(unit int32) bool {
	_, refused := f[unit]
	return refused
}

// rowFault returns the fault, if Postgres refused a write for what some row holds and
// not for something that would stop every row.
func (t *Table) rowFault(err error) (Fault, bool) {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || !db.HasCode(err, db.ClassData, db.ClassIntegrity, db.ClassRaised, db.CodeKeyTwice, db.CodeTooLarge) || failure.Code == db.CodeSequenceEnd {
		return Fault{}, false
	}
	written := slices.ContainsFunc(t.Columns, func(column statement.Column) bool { return column.Name == failure.ColumnName })
	if failure.Code == db.CodeNotNull && failure.ColumnName != "" && !written {
		return Fault{}, false
	}
	return t.explain(failure), true
}

// explain turns an error into a fault. It goes by the error's fields, since
// the language of its message is the server's.
func (t *Table) explain(failure *pgconn.PgError) Fault {
	table := Unquoted(t.BareName)
	violates := func(kind string) string {
		return fmt.Sprintf("the row for table %s violates %s constraint %s", table, kind, Unquoted(failure.ConstraintName))
	}
	named := failure.ConstraintName != ""
	switch code := failure.Code; {
	case code == db.CodeCheck && named:
		return Fault{FaultOther, violates("check")}
	case code == db.CodeCheck && failure.TableName != "":
		return Fault{FaultPartition, "no partition of table " + Unquoted(failure.TableName) + " takes the row"}
	case (code == db.CodeForeignKey || code == db.CodeRestrict) && named:
		return Fault{FaultForeignKey, violates("foreign key")}
	case code == db.CodeDuplicate && named:
		return Fault{FaultConflict, violates("unique")}
	case code == db.CodeExclusion && named:
		return Fault{FaultConflict, violates("exclusion")}
	case code == db.CodeNotNull && failure.ColumnName != "":
		return Fault{FaultOther, fmt.Sprintf("column %s of table %s is NOT NULL, and the row has no value for it", Unquoted(failure.ColumnName), table)}
	case strings.HasPrefix(code, db.ClassData):
		return Fault{FaultValue, fmt.Sprintf("%stable %s can't hold %s: %q", t.suspects(failure), table, unfitValue(code), failure.Message)}
	case strings.HasPrefix(code, db.ClassRaised):
		return Fault{FaultOther, fmt.Sprintf("a trigger of table %s refused the row: %q", table, failure.Message)}
	default:
		return Fault{FaultOther, fmt.Sprintf("table %s refused the row with SQLSTATE %s: %q", table, code, failure.Message)}
	}
}

func unfitValue(code string) string {
	switch code {
	case db.CodeTooLong:
		return "a value that is too long"
	case db.CodeOutOfRange:
		return "a value that is out of range"
	default:
		return "a value that is invalid for its type"
	}
}

// suspects names the columns that may have caused an error of conversion, since
// Postgres doesn't. Those whose type the message names are the likeliest.
func (t *Table) suspects(failure *pgconn.PgError) string {
	var possible, likely []string
	for _, column := range t.Columns {
		suspect := column.Parsed || column.Type.OID == pgtype.JSONBOID
		switch failure.Code {
		case db.CodeTooLong:
			suspect = column.Type.OID == pgtype.TextOID && column.Stored != "text"
		case db.CodeOutOfRange:
			suspect = column.Type.Value.IsNumeric() && column.Stored != column.Type.Name
		}
		if !suspect {
			continue
		}
		possible = append(possible, Unquoted(column.Name))
		if strings.Contains(failure.Message, column.Stored) {
			likely = append(likely, Unquoted(column.Name))
		}
	}
	if len(likely) == 0 {
		likely = possible
	}
	if len(likely) == 0 {
		return ""
	}
	return "column " + strings.Join(likely, " or ") + " of "
}

// Unquoted keeps a name from passing for a value in a reason.
func Unquoted(name string) string { return strings.ReplaceAll(name, `"`, "'") }
