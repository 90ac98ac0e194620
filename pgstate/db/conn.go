package db

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	connectTimeout = 5 * time.Second

	// FirstTimeout is how long a call may take at first. It gets twice as long after each
	// timeout, up to LongestTimeout, so that a dead connection is noticed soon and a slow
	// statement still gets through in the end.
	FirstTimeout   = 10 * time.Second
	LongestTimeout = 10 * time.Minute
)

// ParseURL reads a postgres:// URL into settings that also work through PgBouncer.
func ParseURL(url string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The error quotes the URL, and can't always tell which part is the password.
		if cause := errors.Unwrap(err); cause != nil && errors.Unwrap(cause) != nil {
			return nil, Stopf("the Postgres URL can't be used: %w", errors.Unwrap(cause))
		}
		return nil, Stopf("the Postgres URL can't be read; write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE")
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	config.RuntimeParams["application_name"] = "pgweir"
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	return config, nil
}

// Conn is one connection that is made again after any failure.
type Conn struct {
	Config   *pgx.ConnConfig
	Pgx      *pgx.Conn                               // nil while it is closed
	Timeout  time.Duration                           // of each call
	prepared map[string]*pgconn.StatementDescription // by their SQL; nil if the server can't keep any
}

// New returns a connection to a postgres:// URL, which connects when it is first used.
func New(url string) (*Conn, error) {
	config, err := ParseURL(url)
	return FromConfig(config), err
}

// FromConfig is New for settings that are parsed already.
func FromConfig(config *pgx.ConnConfig) *Conn { return &Conn{Config: config, Timeout: FirstTimeout} }

// Use runs work on the connection. If that fails, the connection is closed, which
// is the one way to know that no transaction is left half done.
func (c *Conn) Use(ctx context.Context, work func(*Tx) error) (err error) {
	if c.Pgx == nil {
		c.Pgx, err = pgx.ConnectConfig(ctx, c.Config)
		if err != nil {
			return err
		}
	}
	tx := &Tx{Context: ctx, Conn: c}
	err = work(tx)
	err = cmp.Or(err, tx.await())
	if err != nil {
		c.Close()
	}
	if timedOut(err) {
		c.Timeout = min(2*c.Timeout, LongestTimeout)
	} else if err == nil && tx.longest < c.Timeout/4 {
		c.Timeout = max(c.Timeout*7/8, FirstTimeout)
	}
	if HasCode(err, ClassLimit) {
		return Stopf("the job is past a limit of Postgres: %w; use fewer or narrower keys and aggregates, or split the query", err)
	}
	return err
}

// Locked runs work in a transaction that holds a job's lock.
func (c *Conn) Locked(ctx context.Context, job string, work func(*Tx) error) error {
	return c.Use(ctx, func(tx *Tx) error {
		if err := tx.Begin(job); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		return tx.Script("COMMIT")
	})
}

// Close rolls back any transaction and disconnects. The next Use connects again.
func (c *Conn) Close() {
	if c.Pgx != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = c.Pgx.Close(ctx) // the socket is closed either way
		c.Pgx = nil
		c.prepared = nil
	}
}

// InTransaction reports whether the connection is open and has a transaction under way.
func (c *Conn) InTransaction() bool { return c.Pgx != nil && c.Pgx.PgConn().TxStatus() != 'I' }

// Visit runs work on a connection of its own.
func Visit(ctx context.Context, url string, work func(*Tx) error) error {
	conn, err := New(url)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Use(ctx, work)
}
