package db

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"pgweir/migrations"
)

// Stop is an error that trying again won't mend.
type Stop struct{ Err error }

func (s *Stop) Error() string { return s.Err.Error() }
func (s *Stop) Unwrap() error { return s.Err }

// Stopf returns a *Stop, with a message as fmt.Errorf makes it.
func Stopf(format string, args ...any) error { return &Stop{fmt.Errorf(format, args...)} }

// Mismatch says why a table of the user's can't be used, and how to mend it.
type Mismatch struct{ Problems []string }

func (m *Mismatch) Error() string { return strings.Join(m.Problems, "\n") }

// Postgres' error codes, and classes of them.
const (
	ClassData        = "22"
	ClassIntegrity   = "23"
	ClassLogin       = "28"
	ClassRule        = "42" // syntax, rights and missing objects
	ClassLimit       = "54" // too many columns, too long a row
	ClassRaised      = "P0"
	CodeUnsupported  = "0A000"
	CodeDuplicate    = "23505"
	CodeKeyTwice     = "21000"
	CodeSequenceEnd  = "2200H"
	CodeNotNull      = "23502"
	CodeNoDatabase   = "3D000"
	CodeTooLarge     = "54000"
	CodeLockTimeout  = "55P03"
	CodeIdleTimeout  = "25P03"
	CodeQueryTimeout = "57014"
	CodeTooLong      = "22001"
	CodeOutOfRange   = "22003"
	CodeRestrict     = "23001"
	CodeForeignKey   = "23503"
	CodeCheck        = "23514"
	CodeExclusion    = "23P01"
	CodeNoRight      = "42501"
	CodeReadOnly     = "25006"
	CodeNoTable      = "42P01"
	CodeNoSavepoint  = "3B001"
	CodeDependents   = "2BP01"
)

// HasCode reports whether err is from Postgres, with one of some codes or classes.
func HasCode(err error, prefixes ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(failure.Code, prefix) })
}

func timedOut(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || HasCode(err, CodeQueryTimeout, CodeIdleTimeout)
}

// AtStart turns into a Stop what a running job would wait out: at the start there
// is a person watching, and nothing to lose.
func AtStart(err error) error {
	_, unfit := errors.AsType[*Mismatch](err)
	switch {
	case HasCode(err, ClassLogin, CodeNoDatabase):
		// The server's answer alone: the rest lists the attempts with and without TLS.
		refusal, _ := errors.AsType[*pgconn.PgError](err)
		return Stopf("Postgres refuses the connection: %w; check the login and database in the job file, --postgres or PGWEIR_POSTGRES", refusal)
	case HasCode(err, CodeDependents):
		refusal, _ := errors.AsType[*pgconn.PgError](err)
		return Stopf("the job must replace one of its own tables or views, but %s; drop what depends on it, and start the job again", refusal.Detail)
	case unfit, HasCode(err, ClassRule, CodeUnsupported), errors.Is(err, migrations.ErrNewer):
		return &Stop{err}
	default:
		return err
	}
}
