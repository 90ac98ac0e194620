package harness

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

// DB is a test's own session in a database, as psql would give it. A row is its
// columns as text, joined with "|"; NULL is "NULL". It connects again after a fault,
// and is safe for concurrent use.
type DB struct {
	URL string

	t     testing.TB
	mutex sync.Mutex
	conn  *pgconn.PgConn
}

// NewDB opens a fresh database.
func NewDB(t testing.TB) *DB {
	t.Helper()
	return Open(t, testenv.Postgres(t))
}

// Open returns a session in an existing database, which ends with the test.
func Open(t testing.TB, url string) *DB {
	db := &DB{URL: url, t: t}
	t.Cleanup(func() {
		db.mutex.Lock()
		defer db.mutex.Unlock()
		if db.conn != nil {
			_ = db.conn.Close(context.Background())
		}
	})
	return db
}

// Try runs statements, and returns the rows of the last. It never fails the test.
func (db *DB) Try(sql string) (rows []string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	db.mutex.Lock()
	defer db.mutex.Unlock()
	if db.conn == nil || db.conn.IsClosed() {
		db.conn, err = pgconn.Connect(ctx, db.URL)
		if err != nil {
			return nil, err
		}
	}
	results, err := db.conn.Exec(ctx, sql).ReadAll()
	if err != nil || len(results) == 0 {
		return nil, err
	}
	for _, row := range results[len(results)-1].Rows {
		fields := make([]string, len(row))
		for i, field := range row {
			fields[i] = string(field)
			if field == nil {
				fields[i] = "NULL"
			}
		}
		rows = append(rows, strings.Join(fields, "|"))
	}
	return rows, nil
}

// Query is Try for statements that must succeed.
func (db *DB) Query(sql string) []string {
	db.t.Helper()
	rows, err := db.Try(sql)
	require.NoError(db.t, err, sql)
	return rows
}

// Value returns the only row of a query.
func (db *DB) Value(sql string) string {
	db.t.Helper()
	rows := db.Query(sql)
	require.Len(db.t, rows, 1, sql)
	return rows[0]
}

// Expect checks that a query gives these rows now, in any order.
func (db *DB) Expect(sql string, want ...string) {
	db.t.Helper()
	require.Equal(db.t, sorted(want), sorted(db.Query(sql)), sql)
}

// Await waits until a query gives these rows, in any order. Until then it may fail,
// as it does before its table is there.
func (db *DB) Await(sql string, want ...string) {
	db.t.Helper()
	var got []string
	var err error
	poll(func() bool {
		got, err = db.Try(sql)
		return err == nil && slices.Equal(sorted(got), sorted(want))
	})
	require.NoError(db.t, err, sql)
	require.Equal(db.t, sorted(want), sorted(got), sql)
}

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }
