// Package replication follows a Postgres database through logical replication: it
// makes and drops slots, receives pgoutput's messages, keeps the connection alive
// and acknowledges positions. The Postgres source, the relay to Kafka and tail all
// read through it.
//
// As in pgstate, an error that is a *db.Stop needs a person, and any other is
// worth another try.
package replication

import (
	"context"
	"maps"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"pgweir/pgstate/db"
)

// LSN is a position in the write-ahead log.
type LSN = pglogrepl.LSN

// CallTimeout bounds a query that waits for nothing but the server.
const CallTimeout = 15 * time.Second

// pinned fixes how values are written as text, and lifts the timeouts that a role
// may have for short queries.
var pinned = map[string]string{
	"TimeZone": "UTC", "DateStyle": "ISO", "IntervalStyle": "postgres", "bytea_output": "hex", "extra_float_digits": "3",
	"statement_timeout": "0", "lock_timeout": "0", "idle_in_transaction_session_timeout": "0", "idle_session_timeout": "0",
	"row_security": "off", // a policy that would hide rows is then an error
	"jit":          "off", // compiling would take far longer than a query of the catalog does
}

// Server is one database of a Postgres server.
type Server struct{ config *pgx.ConnConfig }

// NewServer reads a postgres:// URL, and doesn't connect.
func NewServer(url string) (*Server, error) {
	config, err := db.ParseURL(url)
	if err != nil {
		return nil, err
	}
	maps.Copy(config.RuntimeParams, pinned)
	config.AfterConnect = liftTransactionTimeout
	return &Server{config}, nil
}

// liftTransactionTimeout does for a setting of Postgres 17 what pinned does for the
// others. Older servers refuse a connection that names it.
func liftTransactionTimeout(ctx context.Context, conn *pgconn.PgConn) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	return conn.Exec(ctx, `SELECT set_config('transaction_timeout', '0', false)
		WHERE current_setting('transaction_timeout', true) IS NOT NULL`).Close()
}

// Connect opens an ordinary connection, on which values are spelt as in a Stream.
func (s *Server) Connect(ctx context.Context) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, s.config)
}

// Visit runs work on a connection of its own. An error that would come again at every
// attempt becomes a Stop.
func (s *Server) Visit(ctx context.Context, work func(*pgx.Conn) error) error {
	conn, err := s.Connect(ctx)
	if err != nil {
		return stopIfLasting(err)
	}
	defer Hangup(conn.PgConn())
	return stopIfLasting(work(conn))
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
	var allowed, standby bool
	var senders int
	err := Scan(ctx, conn, `
		SELECT pg_is_in_recovery(), current_setting('max_wal_senders')::int,
		       current_setting('wal_level'), current_setting('synchronous_standby_names'), quote_ident(rolname), rolreplication OR rolsuper
		       OR EXISTS (SELECT FROM pg_roles WHERE rolname = 'rds_replication' AND pg_has_role(oid, 'member'))
		FROM pg_roles WHERE rolname = current_user`, nil, &standby, &senders, &level, &standbys, &role, &allowed)
	switch {
	case err != nil:
		return err
	case standby:
		return Stop("this needs logical replication from the primary, and the server is a standby; give the primary's address")
	case level != "logical":
		return Stop("this needs logical replication, and the server has wal_level = %s; run this, and restart Postgres:\n"+
			"  ALTER SYSTEM SET wal_level = logical;", level)
	case senders == 0:
		return Stop("this needs logical replication, and the server has max_wal_senders = 0; run this, and restart Postgres:\n" +
			"  ALTER SYSTEM SET max_wal_senders = 10;")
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

// LogEnd returns the position that the server's log has come to.
func LogEnd(ctx context.Context, conn *pgx.Conn) (position LSN, err error) {
	err = Scan(ctx, conn, `SELECT pg_current_wal_insert_lsn()::text`, nil, &position)
	return position, err
}

func ident(name string) string { return pgx.Identifier{name}.Sanitize() }
