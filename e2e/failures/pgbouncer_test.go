//go:build unix && pgbouncer

package failures

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

// startPgBouncer pools a database by transaction. It hands out its few server
// connections in turn, so nothing that is left in a session is there next time.
func startPgBouncer(t *testing.T, direct string) (pooled string) {
	address, err := url.Parse(direct)
	require.NoError(t, err)
	port := testenv.FreePort(t)
	login := "user=" + address.User.Username()
	if password, has := address.User.Password(); has {
		login += " password=" + password
	}
	settings := filepath.Join(t.TempDir(), "pgbouncer.ini")
	require.NoError(t, os.WriteFile(settings, fmt.Appendf(nil, `[databases]
* = host=%s port=%s %s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
min_pool_size = 3
server_round_robin = 1
`, address.Hostname(), address.Port(), login, port), 0o600))

	command := exec.Command("pgbouncer", settings)
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--user=nobody")
	}
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	address.Host = fmt.Sprint("127.0.0.1:", port)
	harness.Open(t, address.String()).Await("SELECT 1", "1")
	return address.String()
}

func TestPgBouncerInTransactionMode(t *testing.T) {
	// The copy has no key: one instance would read all partitions of a keyed one.
	sql := edit(counting, "COUNT(*)", "COUNT(DISTINCT v)") + edit(copying, source, "")
	f := setUpFake(t, sql, 2)
	job := f.With("PGWEIR_POSTGRES=" + startPgBouncer(t, f.URL))
	first, second := job.Start(), job.Start()
	f.Await(owners, "2")
	f.send(0, event("a", 1, "00:10"), "broken")
	f.send(1, event("b", 2, "00:10"))
	f.Await(counts, "00:00|a|1", "00:00|b|1")

	first.Kill()
	third := job.Start()
	f.send(0, event("a", 3, "00:20"))
	f.send(1, event("b", 4, "00:20"))
	f.Await(counts, "00:00|a|2", "00:00|b|2")
	f.Await(copies, "a|1", "a|3", "b|2", "b|4")

	job.Command("replay", job.Path).Exits(0)
	job.Command("reset", harness.Name, "--truncate").Exits(0)
	for _, process := range []*harness.Process{second, third} {
		process.Exits(1, "has been reset")
		require.NotContains(t, process.Log(), "can't commit")
	}
}

func TestPgBouncerIsRefusedForReplication(t *testing.T) {
	const direct = "needs a direct connection"
	f := setUpFake(t, source+`
		CREATE TABLE feed (k STRING) WITH ('connector' = 'kafka', 'topic' = 'feed', 'properties.bootstrap.servers' = 'kafka:9092', 'format' = 'json');
		INSERT INTO feed SELECT k FROM events`, 1)
	job := f.With("PGWEIR_POSTGRES=" + startPgBouncer(t, f.URL))
	job.Start().Exits(1, "Kafka sinks", direct)
	job.Command("tail", harness.Name).Exits(1, direct)
	job.Command("reset", harness.Name).Exits(0)

	f.Query(`CREATE TABLE orders (k text PRIMARY KEY)`)
	job.Write(`CREATE TABLE orders (k STRING) WITH ('connector' = 'postgres-cdc', 'table-name' = 'orders');
		CREATE TABLE mirror (k STRING, PRIMARY KEY (k) NOT ENFORCED) WITH (` + jdbc + `, 'table-name' = 'mirror');
		INSERT INTO mirror SELECT k FROM orders`)
	job.Start().Exits(1, "table public.orders", direct)
	f.Expect(`SELECT slot_name FROM pg_replication_slots WHERE database = current_database()`)
}
