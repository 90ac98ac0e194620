// Package upgrade tests that today's program carries on from what a released one stored.
//
// A version of the stored format is what one release wrote: its migrations, each job's
// definition and its own tables, the encoding and hash of keys, and the messages for
// Kafka sinks that are still in a replication slot.
//
// A scenario is a folder of testdata. Its job.sql is the job file. Its setup.sql makes the
// user's own tables, and in the schema batch a view of what each result table must end up
// holding. Its v1.sql and v2.sql are what each release stored after the first two rounds of
// testdata/input.sql. The test loads one, and today's program runs the third round.
//
// Those files are never edited. To add a scenario, have each released program record it:
//
//	PGWEIR_TEST_BINARY=PATH go test ./e2e/upgrade -run TestUpgrade/v1/NAME -record
package upgrade

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

var record = flag.Bool("record", false, "write what the released program in PGWEIR_TEST_BINARY stores")

func TestMain(m *testing.M) { testenv.Main(m) }

// The released program runs the rounds of input before lastRound.
const lastRound = 3

// release is a released version of the stored format.
type release struct {
	name, commit  string
	migrations    int    // how many it has
	migrationsSum string // their SHA-256
	signs         bool   // its messages in the log begin with a signature
}

var (
	v1 = release{name: "v1", commit: "1702d80", migrations: 3, migrationsSum: "b38ac7995f38f1662f1a33314b41516fd0e8cd960cc715632825a7edc1b2cba2"}
	v2 = release{name: "v2", commit: "32358c3", migrations: 13, migrationsSum: "021e6064d93ecb9839b0a2b4f5b96141643bfea04846ea3a77832227fbd306f8", signs: true}
)

// scenario is what a folder of testdata needs beside its files.
type scenario struct {
	name  string
	sinks []string // the variables that name its Kafka sinks' topics
	// flushed has the released program run with --until-end. Otherwise it is stopped with windows open.
	flushed bool
	// expires has the released program delete the state of closed windows after each round.
	expires bool
	// published adds a publication FOR ALL TABLES before the upgrade, so each stored table needs a replica identity.
	published bool
	// finish runs after the last round, before the results are compared.
	finish func(*run)
}

var scenarios = []scenario{
	{name: "windows"},
	{name: "distinct", flushed: true, published: true},
	{name: "ranks", published: true},
	{name: "tables"},
	{name: "expired", expires: true},
	{name: "set_aside", finish: mendAndReplay},
	{name: "debezium", flushed: true},
	{name: "postgres_source", flushed: true},
	{name: "kafka_sinks", sinks: []string{"UPSERTS", "COPIES", "WINDOWS"}, finish: readSinks},
}

func TestUpgrade(t *testing.T) {
	for _, from := range []release{v1, v2} {
		for _, scenario := range scenarios {
			t.Run(from.name+"/"+scenario.name, func(t *testing.T) {
				t.Parallel()
				r := newRun(t, from, scenario)
				if *record {
					r.record()
				} else {
					r.carryOn()
				}
			})
		}
	}
}

// carryOn has today's program finish what the released one began.
func (r *run) carryOn() {
	r.restore()
	if r.published {
		r.Query(`CREATE PUBLICATION everything FOR ALL TABLES`)
	}
	r.send(lastRound)
	r.RunToEnd()
	if r.finish != nil {
		r.finish(r)
	}
	r.expectBatchAnswers()
	r.expectCleanReset()
}

// run is a scenario with a database and topics of its own.
type run struct {
	scenario
	*harness.Job
	from   release
	t      *testing.T
	topics map[string]string // by the variable that names each; the source's is EVENTS
}

func newRun(t *testing.T, from release, scenario scenario) *run {
	r := &run{scenario: scenario, from: from, t: t, topics: map[string]string{"EVENTS": testenv.Topic(t, 2)}}
	for _, variable := range scenario.sinks {
		r.topics[variable] = testenv.Topic(t, 1)
	}
	var variables []string
	for variable, topic := range r.topics {
		variables = append(variables, variable+"="+topic)
	}
	r.Job = harness.NewJob(t, r.read("events.sql")+r.read(r.name, "job.sql"), variables...)
	r.Query(r.read("input.sql"))
	r.Query(r.read(r.name, "setup.sql"))
	return r
}

// read returns a file of testdata.
func (r *run) read(path ...string) string {
	content, err := os.ReadFile(filepath.Join("testdata", filepath.Join(path...)))
	require.NoError(r.t, err)
	return string(content)
}

// send gives the job a round of input.
func (r *run) send(round int) {
	r.produce(round)
	r.Query(fmt.Sprintf(`CALL test.change_tables(%d)`, round))
}

func (r *run) expectBatchAnswers() {
	names := r.Query(`SELECT viewname FROM pg_views WHERE schemaname = 'batch'`)
	require.NotEmpty(r.t, names)
	for _, name := range names {
		want := r.Query(`TABLE batch.` + name)
		require.NotEmpty(r.t, want, name)
		r.Expect(`TABLE public.`+name, want...)
	}
}

// expectCleanReset checks that reset knows all that the released program made.
func (r *run) expectCleanReset() {
	r.Command("reset", harness.Name, "--truncate").Exits(0)
	r.Expect(`SELECT relname FROM pg_class WHERE relnamespace = 'pgweir'::regnamespace AND relname ~ '^job_[qr][0-9]'`)
	r.Expect(`SELECT slot_name FROM pg_replication_slots WHERE database = current_database()`)
	r.Expect(`SELECT pubname FROM pg_publication WHERE pubname <> 'everything'`)
}

// mendAndReplay removes the causes of the dead letters and refused rows, most of which
// the released program set aside.
func mendAndReplay(r *run) {
	r.Expect(`SELECT insert_name, count(*) FROM pgweir.dead_letters_by_insert GROUP BY insert_name`, "copies|5", "minutes|2")
	r.Expect(`SELECT count(*) FROM pgweir.refused_rows`, r.Value(`SELECT count(*) FROM batch.minutes WHERE k = 'b'`))
	r.Query(`ALTER TABLE copies DROP CONSTRAINT picky;
		ALTER TABLE minutes DROP CONSTRAINT picky;
		UPDATE pgweir.dead_letters SET payload = convert_to(replace(convert_from(payload, 'UTF8'), '<broken>', ''), 'UTF8')`)
	r.Command("replay", r.Path).Exits(0)
	r.Expect(`SELECT reason FROM pgweir.dead_letters`)
	r.Expect(`SELECT reason FROM pgweir.refused_rows`)
}
