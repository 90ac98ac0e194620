//go:build unix

package tools

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

func TestStatusOfASuspendedJob(t *testing.T) {
	d, topic := newDesk(t), testenv.Topic(t, 1)
	d.job(topic, "", copyRows)
	job := d.start("run", "job.sql")
	d.awaitStatus("running", "no record .*")

	require.NoError(t, job.running.Process.Signal(syscall.SIGSTOP))
	d.awaitStatus("stalled", "nothing is lost, but no instance has spoken to Postgres for 15 seconds")
	require.Contains(t, d.run("status").stdout, "remedy: see whether the process is suspended")

	require.NoError(t, job.running.Process.Signal(syscall.SIGCONT))
	d.awaitStatus("running", "no record .*")
}
