package replication

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// The server is asked which timeouts it has, so one that a later version adds is tested too.
func TestEveryTimeoutOfASessionIsLifted(t *testing.T) {
	t.Parallel()
	const timeouts = ` FROM pg_settings WHERE name LIKE '%timeout' AND category LIKE '%Statement Behavior'`
	ctx := t.Context()
	server, err := NewServer(testenv.Postgres(t))
	require.NoError(t, err)
	require.NoError(t, server.Visit(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `DO $$ DECLARE timeout text; BEGIN
			FOR timeout IN SELECT name`+timeouts+` LOOP
				EXECUTE format('ALTER DATABASE %I SET %I = 60000', current_database(), timeout);
			END LOOP;
		END $$`)
		return err
	}))
	check := func(conn *pgconn.PgConn) {
		results, err := conn.Exec(ctx, `SELECT name, setting`+timeouts).ReadAll()
		require.NoError(t, err)
		require.GreaterOrEqual(t, len(results[0].Rows), 4)
		for _, row := range results[0].Rows {
			require.Equal(t, "0", string(row[1]), string(row[0]))
		}
	}

	conn, err := server.Connect(ctx)
	require.NoError(t, err)
	defer Hangup(conn.PgConn())
	check(conn.PgConn())

	stream, err := server.Dial(ctx)
	require.NoError(t, err)
	defer stream.Close()
	check(stream.conn)
}

func TestErrorThatWouldComeAgainIsAStop(t *testing.T) {
	t.Parallel()
	server, err := NewServer(testenv.Postgres(t))
	require.NoError(t, err)
	for sql, lasts := range map[string]bool{
		`SELECT convert_from('\xff', 'UTF8')`:                              true,
		`SELECT pg_create_logical_replication_slot('No Name', 'pgoutput')`: true,
		`SELECT pg_terminate_backend(pg_backend_pid())`:                    false,
	} {
		err := server.Visit(t.Context(), func(conn *pgx.Conn) error {
			_, err := conn.Exec(t.Context(), sql)
			return err
		})
		require.Error(t, err, sql)
		require.Equal(t, lasts, IsStop(err), sql)
	}
}
