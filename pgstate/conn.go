package pgstate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"pgweir/internal/budget"
	"pgweir/internal/pgwire"
)

const (
	connectTimeout = 5 * time.Second
	// A call gets twice as long after each timeout, so that a dead link is noticed
	// soon and a slow statement still gets through in the end.
	firstTimeout = 10 * time.Second
	lastTimeout  = 10 * time.Minute
)

// ParseURL reads a postgres:// URL into settings that also work through PgBouncer.
func ParseURL(url string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The error quotes the URL, and can't always tell which part is the password.
		if cause := errors.Unwrap(err); cause != nil && errors.Unwrap(cause) != nil {
			return nil, stop("the Postgres URL can't be used: %w", errors.Unwrap(cause))
		}
		return nil, stop("the Postgres URL can't be read; write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE")
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	config.RuntimeParams["application_name"] = "pgweir"
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	return config, nil
}

// link is one connection that is made again after any failure.
type link struct {
	config   *pgx.ConnConfig
	conn     *pgx.Conn
	timeout  time.Duration
	prepared map[string]*pgconn.StatementDescription // on conn, by their SQL
}

func newLink(url string) (*link, error) {
	config, err := ParseURL(url)
	return &link{config: config, timeout: firstTimeout}, err
}

// use runs work on the connection. If that fails, the connection is closed, which
// is the one way to know that no transaction is left half done.
func (l *link) use(ctx context.Context, work func(*session) error) (err error) {
	if l.conn == nil {
		if l.conn, err = pgx.ConnectConfig(ctx, l.config); err != nil {
			return err
		}
	}
	s := &session{ctx: ctx, link: l}
	if err = work(s); err != nil {
		l.close()
	}
	if timedOut(err) {
		l.timeout = min(2*l.timeout, lastTimeout)
	} else if err == nil && s.longest < l.timeout/4 {
		l.timeout = max(l.timeout*7/8, firstTimeout)
	}
	if hasCode(err, classLimit) {
		return stop("the job is past a limit of Postgres: %w; use fewer or narrower keys and aggregates, or split the query", err)
	}
	return err
}

// locked runs work in a transaction that holds a job's lock.
func (l *link) locked(ctx context.Context, job string, work func(*session) error) error {
	return l.use(ctx, func(s *session) error {
		if err := s.begin(job); err != nil {
			return err
		}
		if err := work(s); err != nil {
			return err
		}
		return s.script("COMMIT")
	})
}

func (l *link) close() {
	if l.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = l.conn.Close(ctx) // the socket is closed either way
		l.conn, l.prepared = nil, nil
	}
}

// session is one piece of work on a connection. Each call has a deadline.
type session struct {
	*link
	ctx      context.Context
	longest  time.Duration
	cursors  int                // how many scans are under way
	lastCall time.Time          // when the server last heard from us
	waiting  []*pgx.QueuedQuery // to go ahead of the next statement
}

// later queues a statement whose result isn't needed. It shares the next one's round
// trip where it can, and its error is that one's.
func (s *session) later(sql string, args ...any) {
	s.waiting = append(s.waiting, &pgx.QueuedQuery{SQL: sql, Arguments: args})
}

func (s *session) call(do func(context.Context) error) error {
	if len(s.waiting) > 0 {
		if err := s.send(&pgx.Batch{}); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(s.ctx, s.timeout)
	defer cancel()
	start := time.Now()
	err := do(ctx)
	s.lastCall = time.Now()
	s.longest = max(s.longest, s.lastCall.Sub(start))
	return err
}

// keepAlive runs work that may take long and doesn't use the connection. Meanwhile it
// pings the server, so that neither Postgres nor another instance takes the transaction
// for abandoned.
func (s *session) keepAlive(work func() error) error {
	const pingEvery = 2 * time.Second
	// With a result pending, the next ping waits for the next call.
	if s.conn.PgConn().IsBusy() {
		return work()
	}
	done := make(chan error, 1)
	go func() { done <- work() }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(pingEvery - time.Since(s.lastCall)):
		}
		if err := s.script("SELECT"); err != nil {
			<-done
			return err
		}
	}
}

// begin starts a transaction and takes the lock that orders a job's commits. It
// waits as long as the holder is working, and ends one that has stopped. The queries
// in then go in the same round trip, and see all that the last holder committed.
func (s *session) begin(job string, then ...*pgx.QueuedQuery) error {
	lock := int64(xxhash.Sum64String("pgweir job " + job))
	for {
		var start pgx.Batch
		start.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
		start.Queue(fixed("settings"), s.serverTimeout())
		start.Queue(fixed("lock"), lock)
		start.Queue(fixed("locked"))
		start.Queue("SET CONSTRAINTS ALL IMMEDIATE") // so that the row at fault can be found
		start.QueuedQueries = append(start.QueuedQueries, then...)
		if err := s.send(&start); !hasCode(err, codeLockTimeout) {
			return err
		}
		if err := s.script("ROLLBACK"); err != nil {
			return err
		}
		if _, err := s.exec(fixed("evict"), lock); err != nil {
			return err
		}
	}
}

func (s *session) inTransaction() bool { return s.conn.PgConn().TxStatus() != 'I' }

// script runs statements that have no parameters.
func (s *session) script(sql string) error {
	return s.call(func(ctx context.Context) error { return s.conn.PgConn().Exec(ctx, sql).Close() })
}

func (s *session) send(batch *pgx.Batch) error {
	all := &pgx.Batch{QueuedQueries: append(s.waiting, batch.QueuedQueries...)}
	s.waiting = nil
	return s.call(func(ctx context.Context) error { return s.conn.SendBatch(ctx, all).Close() })
}

func (s *session) exec(sql string, args ...any) (rows int64, err error) {
	err = s.call(func(ctx context.Context) error {
		tag, err := s.conn.Exec(ctx, sql, args...)
		rows = tag.RowsAffected()
		return err
	})
	return rows, err
}

// query scans each row into the targets and then calls each, unless that is nil.
func (s *session) query(sql string, args, targets []any, each func()) error {
	var one pgx.Batch
	one.Queue(sql, args...).Query(func(rows pgx.Rows) error { return scanEach(rows, targets, each) })
	return s.send(&one)
}

func scanEach(rows pgx.Rows, targets []any, each func()) error {
	_, err := pgx.ForEachRow(rows, targets, func() error {
		if each != nil {
			each()
		}
		return nil
	})
	return err
}

// bulk runs a statement whose parameters are the tuples' columns, as arrays. It
// gives each row of the result to each as binary fields, which last for the call.
func (s *session) bulk(sql string, types []pgwire.Type, tuples []pgwire.Tuple, each func([][]byte)) error {
	return s.pipeline(each, statement{sql, pgwire.Arrays(types, tuples)})
}

// statement is some SQL with its parameters, in binary.
type statement struct {
	sql        string
	parameters [][]byte
}

// pipeline runs statements in one round trip, after those that wait if they have no
// parameters. It gives each row of the last one's result to each.
func (s *session) pipeline(each func([][]byte), statements ...statement) error {
	if !slices.ContainsFunc(s.waiting, func(q *pgx.QueuedQuery) bool { return len(q.Arguments) > 0 }) {
		for _, waiting := range slices.Backward(s.waiting) {
			statements = slices.Insert(statements, 0, statement{sql: waiting.SQL})
		}
		s.waiting = nil
	}
	binary := []int16{pgx.BinaryFormatCode}
	return s.call(func(ctx context.Context) error {
		if only := statements[0]; len(statements) == 1 && s.prepared[only.sql] != nil {
			return drain(s.conn.PgConn().ExecPrepared(ctx, s.prepared[only.sql].Name, only.parameters, binary, binary), each)
		} else if len(statements) == 1 {
			return drain(s.conn.PgConn().ExecParams(ctx, only.sql, only.parameters, nil, binary, binary), each)
		}
		pipeline := s.conn.PgConn().StartPipeline(ctx)
		for _, next := range statements {
			if kept := s.prepared[next.sql]; kept != nil {
				pipeline.SendQueryPrepared(kept.Name, next.parameters, binary, binary)
			} else {
				pipeline.SendQueryParams(next.sql, next.parameters, nil, binary, binary)
			}
		}
		err := pipeline.Sync()
		for i := 0; i < len(statements) && err == nil; i++ {
			result, failure := pipeline.GetResults()
			if reader, ok := result.(*pgconn.ResultReader); ok && i == len(statements)-1 {
				failure = drain(reader, each)
			} else if ok {
				failure = drain(reader, nil)
			}
			err = failure
		}
		return cmp.Or(err, pipeline.Close())
	})
}

// readAlone is bulk for a query outside any transaction, with our time limits in place of
// the role's. They are set in the query's implicit transaction, so a pooler keeps none.
func (s *session) readAlone(sql string, types []pgwire.Type, tuples []pgwire.Tuple, each func([][]byte)) error {
	limits := statement{fixed("time limits"), [][]byte{[]byte(s.serverTimeout())}}
	return s.pipeline(each, limits, statement{sql, pgwire.Arrays(types, tuples)})
}

// serverTimeout is the server's limit for a statement, in milliseconds: just past our own.
func (s *session) serverTimeout() string {
	return strconv.FormatInt((s.timeout + time.Second).Milliseconds(), 10)
}

func drain(result *pgconn.ResultReader, each func([][]byte)) error {
	for each != nil && result.NextRow() {
		each(result.Values())
	}
	_, err := result.Close()
	return err
}

// fetch reads a cursor to its end and closes it, with a pause after each page in
// which other statements may run.
func (s *session) fetch(cursor string, each func([][]byte), pause func() error) error {
	for rows := budget.ChunkRows; rows == budget.ChunkRows; {
		rows = 0
		err := s.bulk("FETCH "+strconv.Itoa(budget.ChunkRows)+" FROM "+cursor, nil, nil, func(fields [][]byte) {
			rows++
			each(fields)
		})
		if err == nil {
			err = pause()
		}
		if err != nil {
			return err
		}
	}
	return s.script("CLOSE " + cursor)
}

// copyRows appends tuples to a table.
func (s *session) copyRows(table *relation, tuples []pgwire.Tuple) error {
	if len(tuples) == 0 {
		return nil
	}
	next := func() (tuple pgwire.Tuple, _ error) {
		if len(tuples) > 0 {
			tuple, tuples = tuples[0], tuples[1:]
		}
		return tuple, nil
	}
	return s.call(func(ctx context.Context) error {
		_, err := s.conn.PgConn().CopyFrom(ctx, pgwire.CopyStream(len(table.Columns), next), table.sql("copy"))
		return err
	})
}
