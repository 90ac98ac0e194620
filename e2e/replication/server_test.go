package replication

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/embedded"
)

// A server that shuts down waits for its readers to acknowledge all that it has sent,
// which a job can't do while it can't commit.
func TestServerRestarts(t *testing.T) {
	t.Parallel()
	server, err := embedded.StartPostgres(t.Context(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	job := harness.NewJobOn(harness.Open(t, server.URL()), nil, totalsJob)
	job.Query(orders)
	restart := func(stop func() error) {
		require.NoError(t, stop())
		require.NoError(t, server.Start())
		job.Await(`SELECT 1`, "1")
	}

	run := job.Start()
	job.Await(streaming, "1")
	for _, stop := range []func() error{server.Stop, server.Crash} {
		job.Query(`UPDATE orders SET amount = amount + 1; CREATE TABLE other (); DROP TABLE other`)
		restart(stop)
		job.Await(differences("TABLE totals", sumByShop), "0")
	}
	run.Stop()

	job.Command("reset", harness.Name).Exits(0)
	job.Query(`ALTER SYSTEM SET wal_level = replica`)
	restart(server.Stop)
	job.Start().Exits(1, "ALTER SYSTEM SET wal_level = logical;")
	job.Command("tail", harness.Name).Exits(1, "ALTER SYSTEM SET wal_level = logical;")
}
