package replication

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"pgweir/pgstate/db"
)

// Postgres' error codes, and classes of them.
const (
	classData       = "22"
	classLimit      = "54"
	codeBadName     = "42602"
	codeLongName    = "42622"
	codeNoFile      = "58P01"
	codeUnsupported = "0A000"
	codeReadOnly    = "25006"
	codeProtocol    = "08P01" // also PgBouncer's, for a setting that it doesn't know
	codeDuplicate   = "23505"
	codeLogin       = "28000"
	codePassword    = "28P01"
	codeNoDatabase  = "3D000"
	codeForbidden   = "42501"
	codeNoSuchThing = "42704"
	codeExists      = "42710"
	codeNoFreeSlot  = "53400"
	codeWrongState  = "55000"
	codeInUse       = "55006"
)

// Stop returns an error that trying again won't mend.
func Stop(format string, args ...any) error { return &db.Stop{Err: fmt.Errorf(format, args...)} }

// IsStop reports whether an error needs a person.
func IsStop(err error) bool {
	_, stop := errors.AsType[*db.Stop](err)
	return stop
}

// AtStart turns into a Stop what a running job would wait out: at the start there is
// a person watching.
func AtStart(err error) error {
	switch {
	case IsStop(err):
		return err
	case hasCode(err, codeLogin, codePassword, codeNoDatabase):
		return Stop("%w; check the login and the database", err)
	case hasCode(err, codeProtocol):
		return Stop("%w; logical replication needs a direct connection to Postgres, not one through a pooler", err)
	case hasCode(err, codeForbidden):
		return Stop("%w; the role needs CREATE on the database for a publication, and has to own the table that it reads", err)
	case hasCode(err, codeNoFreeSlot):
		return Stop("%w; drop a slot that is no longer used, or raise max_replication_slots and restart Postgres", err)
	case hasCode(err, codeReadOnly):
		return Stop("%w; the role has to write, to make a publication and to mark the log's end", err)
	case hasCode(err, codeUnsupported):
		return Stop("%w", err)
	}
	return stopIfLasting(err)
}

// stopIfLasting turns into a Stop an error that lies in the data, the log or the job file.
func stopIfLasting(err error) error {
	switch {
	case IsStop(err):
		return err
	case hasCode(err, codeBadName, codeLongName):
		return Stop("%w; check 'slot.name'", err)
	case hasCode(err, classData, classLimit, codeNoSuchThing, codeNoFile):
		return Stop("%w", err)
	}
	return err
}

func hasCode(err error, prefixes ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(failure.Code, prefix) })
}

// IsUndefined reports whether an error says that something doesn't exist. From a stream
// that has started, it means that the publication didn't when a change was made.
func IsUndefined(err error) bool { return hasCode(err, codeNoSuchThing) }

// InUse reports whether an error says that another process is reading the slot.
func InUse(err error) bool { return hasCode(err, codeInUse) }
