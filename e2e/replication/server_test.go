package replication

import (
	"fmt"
	"log/slog"
	"net/url"
	"strings"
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
	job.Query(`ALTER SYSTEM SET synchronous_commit = local`)
	job.Query(`ALTER SYSTEM SET synchronous_standby_names = '*'`)
	restart(server.Stop)
	job.Start().Exits(1, "would take pgweir for a standby")

	job.Query(`ALTER SYSTEM SET wal_level = replica`)
	restart(server.Stop)
	job.Start().Exits(1, "ALTER SYSTEM SET wal_level = logical;")
	job.Command("tail", harness.Name).Exits(1, "ALTER SYSTEM SET wal_level = logical;")
}

func TestSourceOnAnotherServer(t *testing.T) {
	t.Parallel()
	server, err := embedded.StartPostgres(t.Context(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	application, state := harness.Open(t, server.URL()), harness.NewDB(t)
	application.Query(orders)
	job := harness.NewJobOn(state, nil, totalsJobBetween(t, application, state), "PGWEIR_POSTGRES=")

	run := job.Start()
	job.Await(`TABLE totals`, "a|2|15.50", "b|1|1.00")
	require.NoError(t, server.Crash())
	require.NoError(t, server.Start())
	application.Await(`SELECT 1`, "1")
	application.Query(`DELETE FROM orders WHERE id = 1`)
	job.Await(`TABLE totals`, "a|1|5.50", "b|1|1.00")

	job.Command("reset", harness.Name, "--postgres", state.URL).Exits(1, "--source")
	run.Exits(1, "has been reset")
	job.Command("reset", harness.Name, "--postgres", state.URL, "--source", state.URL).Exits(1, "--source")
	application.Expect(slots, "1")
	job.Command("reset", harness.Name, "--postgres", state.URL, "--source", server.URL()).Exits(0)
	application.Expect(`SELECT slot_name FROM pg_replication_slots UNION ALL SELECT pubname FROM pg_publication`)
}

// The new server has no slot, other oids, and a log that ends before the old one's.
func TestSourceIsRestoredOnAnotherServer(t *testing.T) {
	t.Parallel()
	server, err := embedded.StartPostgres(t.Context(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	original := harness.NewDB(t)
	state := harness.NewDB(t)
	original.Query(keyedOrders + `INSERT INTO orders VALUES (4, 'lost', 1); SELECT pg_switch_wal()`)
	job := harness.NewJobOn(state, nil, totalsJobBetween(t, original, state), "PGWEIR_POSTGRES=")
	job.RunToEnd()

	restored := harness.Open(t, server.URL())
	restored.Query(keyedOrders)
	job.Write(totalsJobBetween(t, restored, state))
	run := job.Start()
	job.Await(`TABLE totals`, "a|2|15.50", "b|1|1.00")
	job.Expect(`SELECT offset_shift > 0 FROM pgweir.replication_slots`, "t")
	restored.Query(`DELETE FROM orders WHERE id = 1`)
	job.Await(`TABLE totals`, "a|1|5.50", "b|1|1.00")
	run.Stop()

	job.Command("reset", harness.Name, "--postgres", state.URL, "--source", server.URL()).Exits(0)
	restored.Expect(slots, "0")
}

// totalsJobBetween returns totalsJob with an address for its source, and another for its results.
func totalsJobBetween(t *testing.T, source, results *harness.DB) string {
	t.Helper()
	login, err := url.Parse(source.URL)
	require.NoError(t, err)
	password, _ := login.User.Password()
	options := fmt.Sprintf(", 'hostname' = '%s', 'port' = '%s', 'database-name' = '%s', 'username' = '%s', 'password' = '%s'",
		login.Hostname(), login.Port(), strings.TrimPrefix(login.Path, "/"), login.User.Username(), password)
	return cdcTable("orders", orderColumns, options) +
		strings.Replace(jdbcTable("totals", totalColumns), "jdbc:postgresql://postgres/postgres", results.URL, 1) +
		"INSERT INTO totals " + sumByShop
}
