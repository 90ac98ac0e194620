package testenv_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func text(t *testing.T, conn *pgx.Conn, query string) (answer string) {
	t.Helper()
	require.NoError(t, conn.QueryRow(t.Context(), query).Scan(&answer))
	return answer
}

func TestDatabaseHasAwkwardDefaultsAndIsDropped(t *testing.T) {
	var url string
	t.Run("use", func(t *testing.T) {
		url = testenv.Postgres(t)
		conn := connect(t, url)
		require.Equal(t, "a", text(t, conn, `SELECT least('a', 'B')`))
		require.Equal(t, "2026-01-01 05:45:00+05:45", text(t, conn, `SELECT '2026-01-01Z'::timestamptz::text`))
		require.Equal(t, "logical", text(t, conn, `SHOW wal_level`))
	})
	_, err := pgx.Connect(t.Context(), url)
	require.ErrorContains(t, err, "does not exist")
}

func TestProduceKeepsPartitionAndOrder(t *testing.T) {
	topic := testenv.Topic(t, 3)
	testenv.Produce(t, topic, 2, "a", "", "c")
	client, err := kgo.NewClient(kgo.SeedBrokers(testenv.Kafka(t)...), kgo.ConsumeTopics(topic))
	require.NoError(t, err)
	defer client.Close()
	var values []string
	for len(values) < 3 {
		fetches := client.PollFetches(t.Context())
		require.NoError(t, fetches.Err())
		for _, record := range fetches.Records() {
			require.EqualValues(t, 2, record.Partition)
			require.NotNil(t, record.Value)
			values = append(values, string(record.Value))
		}
	}
	require.Equal(t, []string{"a", "", "c"}, values)
}

func TestProxyFaults(t *testing.T) {
	direct := testenv.Postgres(t)
	proxy, proxied := testenv.PostgresProxy(t, direct)

	proxy.Cut()
	require.Zero(t, proxy.Faults(), "a fault that meets no traffic has not fired")
	conn := connect(t, proxied)
	proxy.Cut()
	require.Error(t, conn.Ping(t.Context()))

	conn = connect(t, proxied)
	proxy.BlackHole()
	pinged := make(chan error, 1)
	go func() { pinged <- conn.Ping(t.Context()) }()
	require.Eventually(t, func() bool { return proxy.Faults().BlackHoles == 1 }, time.Minute, time.Millisecond)
	require.Empty(t, pinged)
	proxy.Resume()
	require.NoError(t, <-pinged)

	proxy.DropNextCommitReply()
	tx, err := conn.Begin(t.Context())
	require.NoError(t, err)
	_, err = tx.Exec(t.Context(), `CREATE TABLE kept AS SELECT 'COMMIT' AS word`)
	require.NoError(t, err)
	require.Error(t, tx.Commit(t.Context()))
	require.Equal(t, "COMMIT", text(t, connect(t, direct), `SELECT word FROM kept`))

	require.Equal(t, testenv.Faults{Cuts: 1, BlackHoles: 1, LostCommits: 1}, proxy.Faults())
}
