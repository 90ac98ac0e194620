package pgstate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

const (
	codeTooLong    = "22001"
	codeOutOfRange = "22003"
	codeRestrict   = "23001"
	codeForeignKey = "23503"
	codeCheck      = "23514"
	codeExclusion  = "23P01"
	codeNoRight    = "42501"
)

// fault is why a table refused a row. In its reason, whatever may come from the data
// is in double quotes, and no name is: the log and pgweir.status leave quoted text out.
type fault struct {
	kind   faultKind
	reason string
}

type faultKind int

const (
	faultOther      faultKind = iota
	faultValue                // a column's type can't hold the value
	faultPartition            // no partition takes the row
	faultForeignKey           // its parent is missing, or it is to go and has children
	faultConflict             // another row holds its place in a unique or exclusion constraint
)

// mayPass reports whether the same row may be taken later, with nothing mended.
func (f fault) mayPass() bool {
	return f.kind == faultPartition || f.kind == faultForeignKey || f.kind == faultConflict
}

// faults lists the refused units of some writes.
type faults map[int32]fault

func (f faults) has(unit int32) bool {
	_, refused := f[unit]
	return refused
}

// rowFault returns the fault, if Postgres refused a write for what some row holds and
// not for something that would stop every row.
func (t *resultTable) rowFault(err error) (fault, bool) {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || !hasCode(err, classData, classIntegrity, classRaised, codeKeyTwice, codeTooLarge) || failure.Code == codeSequenceEnd {
		return fault{}, false
	}
	written := slices.ContainsFunc(t.Columns, func(c column) bool { return c.Name == failure.ColumnName })
	if failure.Code == codeNotNull && failure.ColumnName != "" && !written {
		return fault{}, false
	}
	return t.explain(failure), true
}

// explain goes by an error's fields, since the language of its message is the server's.
func (t *resultTable) explain(failure *pgconn.PgError) fault {
	table := unquoted(t.bare)
	violates := func(kind string) string {
		return fmt.Sprintf("the row for table %s violates %s constraint %s", table, kind, unquoted(failure.ConstraintName))
	}
	named := failure.ConstraintName != ""
	switch code := failure.Code; {
	case code == codeCheck && named:
		return fault{faultOther, violates("check")}
	case code == codeCheck && failure.TableName != "":
		return fault{faultPartition, "no partition of table " + unquoted(failure.TableName) + " takes the row"}
	case (code == codeForeignKey || code == codeRestrict) && named:
		return fault{faultForeignKey, violates("foreign key")}
	case code == codeDuplicate && named:
		return fault{faultConflict, violates("unique")}
	case code == codeExclusion && named:
		return fault{faultConflict, violates("exclusion")}
	case code == codeNotNull && failure.ColumnName != "":
		return fault{faultOther, fmt.Sprintf("column %s of table %s is NOT NULL, and the row has no value for it", unquoted(failure.ColumnName), table)}
	case strings.HasPrefix(code, classData):
		return fault{faultValue, fmt.Sprintf("%stable %s can't hold %s: %q", t.suspects(failure), table, unfitValue(code), failure.Message)}
	case strings.HasPrefix(code, classRaised):
		return fault{faultOther, fmt.Sprintf("a trigger of table %s refused the row: %q", table, failure.Message)}
	default:
		return fault{faultOther, fmt.Sprintf("table %s refused the row with SQLSTATE %s: %q", table, code, failure.Message)}
	}
}

func unfitValue(code string) string {
	switch code {
	case codeTooLong:
		return "a value that is too long"
	case codeOutOfRange:
		return "a value that is out of range"
	default:
		return "a value that is invalid for its type"
	}
}

// suspects names the columns that may have caused an error of conversion, since
// Postgres doesn't. Those whose type the message names are the likeliest.
func (t *resultTable) suspects(failure *pgconn.PgError) string {
	var possible, likely []string
	for _, c := range t.Columns {
		suspect := c.Parsed || c.Type.OID == pgtype.JSONBOID
		switch failure.Code {
		case codeTooLong:
			suspect = c.Type.OID == pgtype.TextOID && c.Stored != "text"
		case codeOutOfRange:
			suspect = c.Type.Value.IsNumeric() && c.Stored != c.Type.Name
		}
		if !suspect {
			continue
		}
		possible = append(possible, unquoted(c.Name))
		if strings.Contains(failure.Message, c.Stored) {
			likely = append(likely, unquoted(c.Name))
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

// unquoted keeps a name from passing for a value in a reason.
func unquoted(name string) string { return strings.ReplaceAll(name, `"`, "'") }
