package pgstate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"pgweir/migrations"
)

// An error from this package is one of three. A *Stop needs a person. One about a
// single row never leaves the package: the row is set aside. After any other,
// drop what is in memory, wait a little, and Load again.

// Stop is an error that trying again won't mend.
type Stop struct{ Err error }

func (s *Stop) Error() string { return s.Err.Error() }
func (s *Stop) Unwrap() error { return s.Err }

func stop(format string, args ...any) error { return &Stop{fmt.Errorf(format, args...)} }

var (
	// ErrNotOwner means that another instance has taken a partition.
	ErrNotOwner = errors.New("another instance has taken over")
	// ErrStale means that the batch was made from a state that has since moved on.
	ErrStale = errors.New("the job's state has moved on")
)

// mismatch says why a table of the user's can't be used, and how to mend it.
type mismatch struct{ problems []string }

func (m *mismatch) Error() string { return strings.Join(m.problems, "\n") }

// Postgres' error codes, and classes of them.
const (
	classData        = "22"
	classIntegrity   = "23"
	classLogin       = "28"
	classRule        = "42" // syntax, rights and missing objects
	classLimit       = "54" // too many columns, too long a row
	classRaised      = "P0"
	codeUnsupported  = "0A000"
	codeDuplicate    = "23505"
	codeKeyTwice     = "21000"
	codeSequenceEnd  = "2200H"
	codeNotNull      = "23502"
	codeNoDatabase   = "3D000"
	codeTooLarge     = "54000"
	codeLockTimeout  = "55P03"
	codeIdleTimeout  = "25P03"
	codeQueryTimeout = "57014"
)

func hasCode(err error, prefixes ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(failure.Code, prefix) })
}

func timedOut(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || hasCode(err, codeQueryTimeout, codeIdleTimeout)
}

// atStart turns into a Stop what a running job would wait out: at the start there
// is a person watching, and nothing to lose.
func atStart(err error) error {
	_, unfit := errors.AsType[*mismatch](err)
	switch {
	case hasCode(err, classLogin, codeNoDatabase):
		// The server's answer alone: the rest lists the attempts with and without TLS.
		refusal, _ := errors.AsType[*pgconn.PgError](err)
		return stop("Postgres refuses the connection: %w; check the login and database in the job file, --postgres or PGWEIR_POSTGRES", refusal)
	case unfit, hasCode(err, classRule, codeUnsupported), errors.Is(err, migrations.ErrNewer):
		return &Stop{err}
	default:
		return err
	}
}
