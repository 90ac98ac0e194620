// Package tools tests what surrounds a running job, through the program itself:
// check, try, produce, status, the views, the page, the demo and the manual.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
	"pgweir/pgstate/status"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	patience = 2 * time.Minute
	poll     = 100 * time.Millisecond
)

// desk is a folder, a database and a broker, as a user has them.
type desk struct {
	testing.TB
	dir, postgres string
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	return &desk{t, t.TempDir(), testenv.Postgres(t)}
}

func (d *desk) write(name, text string) {
	require.NoError(d, os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600))
}

func (d *desk) command(args ...string) *exec.Cmd {
	command := exec.Command(testenv.Binary(d), args...)
	command.Dir = d.dir
	command.Env = append(os.Environ(), "PGWEIR_POSTGRES="+d.postgres, "PGWEIR_KAFKA="+strings.Join(testenv.Kafka(d), ","))
	return command
}

type outcome struct {
	code           int
	stdout, stderr string
}

func (d *desk) attempt(args ...string) outcome {
	var stdout, stderr strings.Builder
	command := d.command(args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		require.ErrorAs(d, err, new(*exec.ExitError))
	}
	return outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (d *desk) run(args ...string) outcome {
	d.Helper()
	got := d.attempt(args...)
	require.Zero(d, got.code, "pgweir %s: %s", args, got.stderr)
	return got
}

// process is pgweir in the background.
type process struct {
	*desk
	running *exec.Cmd
	mutex   sync.Mutex
	output  bytes.Buffer
}

func (d *desk) start(args ...string) *process {
	p := &process{desk: d, running: d.command(args...)}
	p.running.Stdout, p.running.Stderr = p, p
	require.NoError(d, p.running.Start())
	d.Cleanup(func() {
		if p.running.ProcessState == nil {
			p.interrupt()
		}
	})
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.Write(text)
}

func (p *process) printed() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.output.String()
}

// await waits for a pattern in the output, and returns its last group.
func (p *process) await(pattern string) string {
	p.Helper()
	require.EventuallyWithT(p, func(c *assert.CollectT) { assert.Regexp(c, pattern, p.printed()) }, patience, poll)
	groups := regexp.MustCompile(pattern).FindStringSubmatch(p.printed())
	return groups[len(groups)-1]
}

func (p *process) interrupt() {
	require.NoError(p, p.running.Process.Signal(os.Interrupt))
	require.NoError(p, p.running.Wait(), p.printed())
}

// query returns a statement's rows as psql -At prints them.
func (d *desk) query(sql string) string {
	d.Helper()
	conn, err := pgx.Connect(context.Background(), d.postgres)
	require.NoError(d, err)
	defer conn.Close(context.Background())
	results, err := conn.PgConn().Exec(context.Background(), sql).ReadAll()
	require.NoError(d, err, sql)
	var lines []string
	for _, result := range results {
		for _, row := range result.Rows {
			lines = append(lines, string(bytes.Join(row, []byte("|"))))
		}
	}
	return strings.Join(lines, "\n")
}

// awaitStatus waits until status --json has a state and a sentence that matches a pattern.
func (d *desk) awaitStatus(state, sentence string) (job status.Job) {
	d.Helper()
	require.EventuallyWithT(d, func(c *assert.CollectT) {
		var jobs []status.Job
		got := d.attempt("status", "--json")
		require.NoError(c, json.Unmarshal([]byte(got.stdout), &jobs), got.stderr)
		require.Len(c, jobs, 1)
		job = jobs[0]
		assert.Equal(c, state, job.State)
		assert.Regexp(c, "^"+sentence+"$", job.WaitingFor)
	}, patience, poll)
	return job
}

// job writes job.sql: a table of events, and the statements given. WITH SINK name
// is short for a result table's options.
func (d *desk) job(topic, options, statements string) {
	statements = regexp.MustCompile(`WITH SINK (\w+)`).ReplaceAllString(statements, `WITH ('connector' = 'jdbc', 'table-name' = '$1')`)
	d.write("job.sql", fmt.Sprintf(`
		CREATE TABLE events (k STRING, v INT, ts TIMESTAMP(3), now AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)
		WITH ('connector' = 'kafka', 'topic' = '%s', 'format' = 'json' %s);
		%s`, topic, options, statements))
}

// windowed counts events by key in the windows of a table function.
func windowed(function, rest string) string {
	return `CREATE TABLE counts (window_start TIMESTAMP(3), k STRING, n BIGINT) WITH SINK counts;
		INSERT INTO counts SELECT window_start, k, COUNT(v) FROM TABLE(` + function + `) ` + rest
}

const (
	hours    = `TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' HOUR)`
	onClose  = `GROUP BY window_start, window_end, k`
	copyRows = `CREATE TABLE copies (k STRING, v INT) WITH SINK copies; INSERT INTO copies SELECT k, v FROM events`
)

func event(clock string) string { return `{"k":"a","v":1,"ts":"2025-10-01 ` + clock + `"}` }

func get(t require.TestingT, url, host string) (*http.Response, string) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	require.NoError(t, err)
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response, string(body)
}
