// Package harness drives pgweir from outside, as its users do: it writes job files,
// starts and signals real processes, and waits for what a query shows. Servers come
// from testenv, so a package that uses it needs testenv.Main as its TestMain.
package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

// Name is what a Job is called, unless its file or a flag says otherwise.
const Name = "job"

// Patience bounds every wait. It only keeps a broken test from hanging.
const Patience = 90 * time.Second

// Job is a job file, and the database that it runs in. To run it through a proxy or
// as another role, use With.
type Job struct {
	*DB
	Path string
	// Env is added to each process' environment. PGWEIR_POSTGRES and PGWEIR_KAFKA are
	// in it, so the addresses in the file don't matter.
	Env []string
}

// NewJob writes a job file, which runs on the test's Kafka and in a fresh database.
// The variables, each NAME=VALUE, fill in its ${NAME}s.
func NewJob(t testing.TB, sql string, variables ...string) *Job {
	t.Helper()
	return NewJobOn(NewDB(t), testenv.Kafka(t), sql, variables...)
}

// NewJobOn is NewJob on the given servers.
func NewJobOn(db *DB, brokers []string, sql string, variables ...string) *Job {
	db.t.Helper()
	env := []string{"PGWEIR_POSTGRES=" + db.URL, "PGWEIR_KAFKA=" + strings.Join(brokers, ",")}
	job := &Job{DB: db, Path: filepath.Join(db.t.TempDir(), Name+".sql"), Env: append(env, variables...)}
	job.Write(sql)
	return job
}

// Write replaces the job file.
func (j *Job) Write(sql string) {
	j.t.Helper()
	require.NoError(j.t, os.WriteFile(j.Path, []byte(sql), 0o600))
}

// With returns the same job with more variables, which win over the ones it has.
func (j *Job) With(variables ...string) *Job {
	return &Job{DB: j.DB, Path: j.Path, Env: slices.Concat(j.Env, variables)}
}

// Command starts pgweir with any arguments, in the job's environment.
func (j *Job) Command(args ...string) *Process {
	j.t.Helper()
	return Start(j.t, j.Env, args...)
}

// Start starts `pgweir run` on the job file.
func (j *Job) Start(flags ...string) *Process {
	j.t.Helper()
	return j.Command(append([]string{"run", j.Path}, flags...)...)
}

// RunToEnd runs the job with --until-end, which must succeed.
func (j *Job) RunToEnd(flags ...string) *Process {
	j.t.Helper()
	return j.Start(append([]string{"--until-end"}, flags...)...).Exits(0)
}

// Eventually waits for a condition, which it tests on the caller's goroutine.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !poll(holds) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func poll(holds func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; !holds(); pause = min(pause*3/2, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
