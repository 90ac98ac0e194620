package replication

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestResetDropsSlotsAndStopsEverything(t *testing.T) {
	t.Parallel()
	job := newJob(t, orders, upsertJob, "TOPIC="+testenv.Topic(t, 1))
	run := job.Start()
	job.Await(streaming, "2")
	tail := job.Command("tail", harness.Name)
	tail.AwaitLog("following from now on")

	job.Command("reset", harness.Name).Exits(0)
	run.Exits(1, "has been reset")
	tail.Exits(1, "has been reset")
	job.Await(slots, "0")
	job.Expect(`SELECT pubname FROM pg_publication UNION ALL SELECT slot_name FROM pgweir.replication_slots`)
	job.Command("reset", harness.Name).Exits(1, "no job named")
}

// newRole returns the URL of a role that owns the database's tables.
func newRole(t *testing.T, db *harness.DB) *url.URL {
	t.Helper()
	address, err := url.Parse(db.URL)
	require.NoError(t, err)
	address.User = url.UserPassword("role_"+strings.ToLower(rand.Text()), "s3cret-"+rand.Text())
	password, _ := address.User.Password()
	db.Query(fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD '%s'; ALTER TABLE orders OWNER TO %[1]s`, address.User.Username(), password))
	t.Cleanup(func() { db.Query(fmt.Sprintf(`DROP OWNED BY %s; DROP ROLE %[1]s`, address.User.Username())) })
	return address
}

func TestSourceInAnotherDatabase(t *testing.T) {
	t.Parallel()
	application, state := harness.NewDB(t), harness.NewDB(t)
	application.Query(orders)
	login := newRole(t, application)
	role, database := login.User.Username(), login.Path[1:]
	password, _ := login.User.Password()
	slot := "own_" + role
	sql := cdcTable("orders", orderColumns, fmt.Sprintf(
		", 'hostname' = '%s', 'port' = '%s', 'database-name' = '%s', 'username' = '%s', 'password' = '%s', 'slot.name' = '%s'",
		login.Hostname(), login.Port(), database, role, password, slot)) +
		strings.Replace(jdbcTable("totals", totalColumns), "jdbc:postgresql://postgres/postgres", state.URL, 1) + "INSERT INTO totals " + sumByShop
	job := harness.NewJobOn(state, nil, sql, "PGWEIR_POSTGRES=")

	job.Start().Exits(1, "ALTER ROLE "+role+" REPLICATION;")
	application.Query(`ALTER ROLE ` + role + ` REPLICATION`)
	job.Start().Exits(1, "needs CREATE on the database")
	application.Query(`GRANT CREATE ON DATABASE ` + database + ` TO ` + role)
	job.RunToEnd()
	application.Query(`DELETE FROM orders WHERE id = 1`)
	job.RunToEnd()
	job.Expect(`TABLE totals`, "a|1|5.50", "b|1|1.00")
	job.Expect(`SELECT slot_name, r::text LIKE '%s3cret%' FROM pgweir.replication_slots AS r`, slot+"|f")
	job.Start("--name", "rival").Exits(1, "that this job didn't make")

	// While nobody may connect to the application's database, the slot stays on record.
	state.Query(`ALTER DATABASE ` + database + ` ALLOW_CONNECTIONS false`)
	job.Command("reset", harness.Name, "--postgres", state.URL).Exits(1, slot, "--source")
	state.Query(`ALTER DATABASE ` + database + ` ALLOW_CONNECTIONS true`)
	job.Command("reset", harness.Name, "--postgres", state.URL, "--source", login.String()).Exits(0)
	application.Expect(slots, "0")
	job.Expect(`TABLE pgweir.replication_slots`)
}
