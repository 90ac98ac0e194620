// Package replication follows a Postgres database through logical replication: it
// makes and drops slots, receives pgoutput's messages, keeps the connection alive
// and acknowledges positions. The Postgres source, the relay to Kafka and tail all
// read through it.
//
// As in pgstate, an error that is a *pgstate.Stop needs a person, and any other is
// worth another try.
package replication

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"pgweir/pgstate"
)

// LSN is a position in the write-ahead log.
type LSN = pglogrepl.LSN

// CallTimeout bounds a query that waits for nothing but the server.
const CallTimeout = 15 * time.Second

// Postgres' error codes.
const (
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

// pinned fixes how values are spelt as text, and lifts the timeouts that a role
// may have for short queries.
var pinned = map[string]string{
	"TimeZone": "UTC", "DateStyle": "ISO", "IntervalStyle": "postgres", "bytea_output": "hex", "extra_float_digits": "3",
	"statement_timeout": "0", "lock_timeout": "0", "idle_in_transaction_session_timeout": "0", "idle_session_timeout": "0",
	"row_security": "off", // a policy that would hide rows is then an error
}

// Server is one database of a Postgres server.
type Server struct{ config *pgx.ConnConfig }

// NewServer reads a postgres:// URL, and doesn't connect.
func NewServer(url string) (*Server, error) {
	config, err := pgstate.ParseURL(url)
	if err != nil {
		return nil, err
	}
	maps.Copy(config.RuntimeParams, pinned)
	return &Server{config}, nil
}

// Connect opens an ordinary connection, on which values are spelt as in a Stream.
func (s *Server) Connect(ctx context.Context) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, s.config)
}

// Visit runs work on a connection of its own.
func (s *Server) Visit(ctx context.Context, work func(*pgx.Conn) error) error {
	conn, err := s.Connect(ctx)
	if err != nil {
		return err
	}
	defer Hangup(conn.PgConn())
	return work(conn)
}

// Hangup closes a connection without waiting long for the server.
func Hangup(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx) // the socket is closed either way
}

// Scan runs a query for one row, within CallTimeout.
func Scan(ctx context.Context, conn *pgx.Conn, sql string, args []any, targets ...any) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	return conn.QueryRow(ctx, sql, args...).Scan(targets...)
}

// Check says what to set if the server or the role doesn't allow logical replication.
func Check(ctx context.Context, conn *pgx.Conn) error {
	var level, standbys, role string
	var allowed bool
	err := Scan(ctx, conn, `
		SELECT current_setting('wal_level'), current_setting('synchronous_standby_names'), quote_ident(rolname), rolreplication OR rolsuper
		       OR EXISTS (SELECT FROM pg_roles WHERE rolname = 'rds_replication' AND pg_has_role(oid, 'member'))
		FROM pg_roles WHERE rolname = current_user`, nil, &level, &standbys, &role, &allowed)
	switch {
	case err != nil:
		return err
	case level != "logical":
		return Stop("this needs logical replication, and the server has wal_level = %s; run this, and restart Postgres:\n"+
			"  ALTER SYSTEM SET wal_level = logical;", level)
	case !allowed:
		return Stop("this needs logical replication, which the role %s may not use; as a superuser, run:\n  ALTER ROLE %[1]s REPLICATION;", role)
	case strings.Contains(standbys, "*"):
		return Stop("with synchronous_standby_names = '%s' the server would take pgweir for a standby, and every commit could wait for it; "+
			"name the standbys in place of the *", standbys)
	}
	return nil
}

// Mark returns a position past every transaction that has committed so far. It
// commits one itself, so that the log is flushed beyond the position and a Stream
// is sure to get there, however quiet the server is.
func (s *Server) Mark(ctx context.Context) (position LSN, err error) {
	err = s.Visit(ctx, func(conn *pgx.Conn) error {
		return Scan(ctx, conn, `SELECT pg_logical_emit_message(true, 'pgweir', '')::text`, nil, &position)
	})
	return position, err
}

// Stop returns an error that trying again won't mend.
func Stop(format string, args ...any) error { return &pgstate.Stop{Err: fmt.Errorf(format, args...)} }

// IsStop reports whether an error needs a person.
func IsStop(err error) bool {
	_, stop := errors.AsType[*pgstate.Stop](err)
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
	}
	return err
}

func hasCode(err error, codes ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, failure.Code)
}

// InUse reports whether an error says that another process is reading the slot.
func InUse(err error) bool { return hasCode(err, codeInUse) }

func ident(name string) string { return pgx.Identifier{name}.Sanitize() }
