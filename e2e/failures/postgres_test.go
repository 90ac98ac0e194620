//go:build unix

package failures

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

const password = "hunter2-Zq8"

// login returns a URL to the fixture's database for another role.
func (f *fixture) login(role, password string) *url.URL {
	address, err := url.Parse(f.URL)
	require.NoError(f.t, err)
	address.User = url.UserPassword(role, password)
	return address
}

// newRole creates a role that has no rights, not even those that PUBLIC has by default.
func (f *fixture) newRole(name string) (database string) {
	database = f.Value(`SELECT current_database()`)
	f.Query(fmt.Sprintf(`CREATE ROLE %s LOGIN PASSWORD '%s'; REVOKE ALL ON DATABASE %s FROM PUBLIC; REVOKE ALL ON SCHEMA public FROM PUBLIC`, name, password, database))
	db := harness.Open(f.t, f.URL)
	f.t.Cleanup(func() { db.Query(fmt.Sprintf(`DROP OWNED BY %s CASCADE; DROP ROLE %[1]s`, name)) })
	return database
}

func roleName() string { return "role_" + strings.ToLower(rand.Text()) }

func TestConnectionDiesOrHangs(t *testing.T) {
	t.Parallel()
	// Each fault strikes a commit that is under way, and returns once the job has met it.
	for name, strike := range map[string]func(*fixture, *testenv.Proxy, *harness.Process){
		"backend terminated": func(f *fixture, _ *testenv.Proxy, _ *harness.Process) {
			f.Expect(`SELECT pg_terminate_backend(pid) `+heldCommit, "t")
		},
		"link cut": func(_ *fixture, link *testenv.Proxy, _ *harness.Process) { link.Cut() },
		"link black-holed": func(_ *fixture, link *testenv.Proxy, running *harness.Process) {
			link.BlackHole()
			running.AwaitLog("can't commit")
			link.Resume()
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, counting, 1)
			link, address := testenv.PostgresProxy(t, f.URL)
			running := f.With("PGWEIR_POSTGRES=" + address).Start(neverIdle)
			f.awaitStart()
			release := f.holdCommits("counts")
			f.send(0, at("00:10"), at("00:20"), at("01:00"))
			f.awaitHeldCommit()
			strike(f, link, running)
			release()
			f.Await(counts, "00:00|a|2")
			running.AwaitLog("committing again")
			f.Expect(records, "3")
			require.Equal(t, 1, strings.Count(running.Log(), "can't commit"))
		})
	}
}

func TestPostgresIsFull(t *testing.T) {
	f := setUp(t, copying, 1)
	f.RunToEnd()
	f.Query(`CREATE SEQUENCE attempts;
		CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			PERFORM nextval('attempts');
			RAISE disk_full USING MESSAGE = 'No space left on device';
		END $$;
		CREATE TRIGGER full_disk BEFORE INSERT ON copies EXECUTE FUNCTION full_disk()`)
	f.send(0, event("a", 1, "00:10"), event("a", 2, "00:10"))
	running := f.Start()
	f.Await(`SELECT last_value >= 4 FROM attempts`, "t")
	f.Query(`DROP TRIGGER full_disk ON copies`)
	f.Await(copied, "12")
	f.Expect(rejected)
	require.Equal(t, 1, strings.Count(running.Log(), "No space left"))
}

// The database takes no connections at the start, and again later.
func TestPostgresOutages(t *testing.T) {
	f := setUp(t, counting, 1)
	database := f.Value(`SELECT current_database()`)
	elsewhere := harness.NewDB(t)
	allow := func(allowed bool) {
		elsewhere.Query(fmt.Sprintf(`ALTER DATABASE %s ALLOW_CONNECTIONS %t;
			SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '%[1]s' AND application_name LIKE 'pgweir%%' AND NOT %[2]t`, database, allowed))
	}
	var running *harness.Process
	for outage := 1; outage <= 2; outage++ {
		if allow(false); running == nil {
			running = f.Start(withPage)
		}
		f.send(0, at("00:10"))
		harness.Eventually(t, "a warning", func() bool { return strings.Count(running.Log(), "level=WARN") >= outage })
		f.awaitHealth(running, http.StatusServiceUnavailable, "")
		allow(true)
		f.Await(counts, fmt.Sprint("00:00|a|", outage))
		f.awaitHealth(running, http.StatusOK, "ok")
		require.Equal(t, outage, strings.Count(running.Log(), "level=WARN"))
	}

	allow(false)
	harness.Eventually(t, "a warning", func() bool { return strings.Count(running.Log(), "level=WARN") >= 3 })
	running.Stop()
}

// Status must not go on blaming Kafka for an outage that ended while Postgres was away.
func TestOverlappingOutages(t *testing.T) {
	f := setUpFake(t, copying, 1)
	postgres, address := testenv.PostgresProxy(t, f.URL)
	running := f.With("PGWEIR_POSTGRES=" + address).Start(withPage)
	f.awaitStart()
	stall := f.broker.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Topic: f.topic, Err: kerr.KafkaStorageError, Count: -1})
	f.Await(`SELECT state FROM pgweir.status`, "waiting")
	f.Query(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM nextval(''refusals''); RAISE disk_full; END';
		CREATE SEQUENCE refusals; CREATE TRIGGER refuse BEFORE UPDATE OF awaiting ON pgweir.jobs EXECUTE FUNCTION refuse()`)
	stall.Remove()
	f.Await(`SELECT is_called FROM refusals`, "t")
	f.Query(`DROP TRIGGER refuse ON pgweir.jobs`)
	postgres.Cut()
	f.Await(`SELECT state FROM pgweir.status`, "running")
	f.awaitHealth(running, http.StatusOK, "ok")
}

func TestWrongLoginEndsTheRun(t *testing.T) {
	f := setUp(t, counting, 1)
	role := roleName()
	f.newRole(role)
	noDatabase := f.login(role, password)
	noDatabase.Path = "/nowhere"
	for address, cause := range map[*url.URL]string{
		f.login(role, password+"!"): "password authentication failed",
		f.login(role, password):     "permission denied for database",
		noDatabase:                  "does not exist",
	} {
		process := f.With("PGWEIR_POSTGRES="+address.String()).Start().Exits(1, cause)
		require.NotContains(t, process.Log(), password)
	}
}

// The grants are those in docs/security.md.
func TestOrdinaryRole(t *testing.T) {
	t.Parallel()
	const ownTables = `GRANT CONNECT, CREATE ON DATABASE %[2]s TO %[1]s; GRANT USAGE, CREATE ON SCHEMA public TO %[1]s`
	for name, c := range map[string]struct{ role, grants string }{
		"that creates its tables": {roleName(), ownTables},
		// Its search_path begins with "$user", which is then the schema of the state.
		"named pgweir": {"pgweir", ownTables},
		"that is given a schema and tables": {roleName(), `
			CREATE TABLE counts (window_start timestamp, k text, n bigint);
			CREATE TABLE copies (k text PRIMARY KEY, v int CHECK (v > 0));
			GRANT CONNECT ON DATABASE %[2]s TO %[1]s; CREATE SCHEMA pgweir AUTHORIZATION %[1]s;
			GRANT USAGE ON SCHEMA public TO %[1]s; GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON counts, copies TO %[1]s`},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, counting+edit(copying, source, "", "v INT) WITH", "v INT, PRIMARY KEY (k) NOT ENFORCED) WITH"), 1)
			f.Query(fmt.Sprintf(c.grants, c.role, f.newRole(c.role)))
			job := f.With("PGWEIR_POSTGRES=" + f.login(c.role, password).String())
			for v := 1; v <= 2; v++ {
				f.send(0, event("a", v, "00:10"), "broken")
				require.NotContains(t, job.RunToEnd().Log(), "can't commit")
			}
			f.Expect(counts, "00:00|a|2")
			f.Expect(copies, "a|2")
			harness.Open(t, f.login(c.role, password).String()).Expect(`SELECT records FROM pgweir.status`, "4")
			job.Command("replay", job.Path).Exits(0)
			job.Command("reset", harness.Name, "--truncate").Exits(0)
			f.Expect(counts)
		})
	}
}

func TestLostGrantStallsTheJob(t *testing.T) {
	f := setUp(t, copying, 1)
	role := roleName()
	f.Query(fmt.Sprintf(`CREATE TABLE copies (k text, v int); GRANT ALL ON copies TO %s;
		GRANT CONNECT, CREATE ON DATABASE %s TO %[1]s; GRANT USAGE ON SCHEMA public TO %[1]s`, role, f.newRole(role)))
	f.With("PGWEIR_POSTGRES=" + f.login(role, password).String()).Start()
	f.awaitStart()
	f.Query(`REVOKE INSERT ON copies FROM ` + role)
	f.send(0, at("00:10"))
	f.Await(`SELECT state, waiting_for ~ 'GRANT' FROM pgweir.status`, "stalled|t")
	f.Query(`GRANT INSERT ON copies TO ` + role)
	f.Await(copies, "a|1")
}

func TestPasswordsAreNeverShown(t *testing.T) {
	f := setUp(t, counting, 1)
	role := roleName()
	f.Query(fmt.Sprintf(`GRANT ALL ON DATABASE %[2]s TO %[1]s; GRANT ALL ON SCHEMA public TO %[1]s`, role, f.newRole(role)))
	f.send(0, at("00:10"), "broken")
	address := f.login(role, password)
	server := address.Host + address.Path
	// A URL that is read as having no host leads to the test's server too.
	inFile := f.With("PGWEIR_POSTGRES=", "SECRET="+password, "PGHOST="+address.Hostname(), "PGPORT="+address.Port())
	const written = `'jdbc:postgresql://postgres/postgres'`
	var shown []string
	for _, options := range []string{
		fmt.Sprintf(`'jdbc:postgresql://%s', 'username' = '%s', 'password' = '%s'`, server, role, password),
		fmt.Sprintf(`'jdbc:postgresql://%s', 'username' = '%s', 'password' = '${SECRET}'`, server, role),
		fmt.Sprintf(`'jdbc:postgresql://%s?user=%s&password=%s'`, server, role, password),
		fmt.Sprintf("'%s'\n-- 'password' = '%s'\n", address, password),
	} {
		f.Write(edit(counting, written, options))
		process := inFile.RunToEnd()
		shown = append(shown, process.Log(), process.Output(), f.dump())
	}

	for _, malformed := range []string{
		"postgres://u:SECRET@127.0.0.1:port/db", "postgres://u:SECRET%zz@SERVER", "postgres://u:SECRET/x@SERVER", "postgres://u:x/SECRET@SERVER",
		"postgres://u:SECRET#@SERVER", "postgres://u:x?SECRET@SERVER", "postgres:u:SECRET@SERVER", "postgres:/u:SECRET@SERVER",
		"postgress://u:SECRET@SERVER", "u:SECRET@SERVER", "host=127.0.0.1 password=SECRET port=x",
		"postgres://u:SECRET@SERVER?sslmode=strict", "postgres://SERVER?password=SECRET&connect_timeout=soon",
		"postgres://u:SECRET@SERVER?sslmode=verify-full&sslrootcert=missing.pem",
	} {
		malformed = strings.NewReplacer("SECRET", password, "SERVER", server).Replace(malformed)
		f.Write(edit(counting, written, "'"+malformed+"'"))
		for _, process := range []*harness.Process{
			inFile.Start(), inFile.Start("--postgres", malformed), inFile.Command("reset", harness.Name, "--postgres", malformed),
		} {
			require.NotZero(t, process.Wait(), malformed)
			shown = append(shown, process.Log(), process.Output())
		}
	}
	for _, text := range shown {
		assert.NotContains(t, text, password)
	}
}
