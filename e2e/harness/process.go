package harness

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

// Process is a pgweir process. It is killed when the test ends, and a test that has
// failed prints its log.
type Process struct {
	t              testing.TB
	command        *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

// Start starts pgweir, with env added to the test's own environment.
func Start(t testing.TB, env []string, args ...string) *Process {
	t.Helper()
	p := &Process{t: t, command: exec.Command(testenv.Binary(t), args...), done: make(chan struct{})}
	p.command.Env = append(os.Environ(), env...)
	p.command.Stdout = &p.stdout
	p.command.Stderr = &p.stderr
	require.NoError(t, p.command.Start())
	go func() {
		_ = p.command.Wait() // Wait gives the exit code
		close(p.done)
	}()
	t.Cleanup(func() {
		p.Kill()
		if strings.Contains(p.Log(), "WARNING: DATA RACE") {
			t.Error("pgweir has a data race")
		}
		if t.Failed() {
			t.Logf("pgweir %s, process %d:\n%s", args[0], p.PID(), p.Log())
		}
	})
	return p
}

// PID is the process' id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Output is what the process has written to stdout so far.
func (p *Process) Output() string { return p.stdout.String() }

// Log is what it has written to stderr so far.
func (p *Process) Log() string { return p.stderr.String() }

// Running reports whether the process has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// AwaitLog waits until the log holds some text.
func (p *Process) AwaitLog(text string) {
	p.t.Helper()
	poll(func() bool { return !p.Running() || strings.Contains(p.Log(), text) })
	require.Contains(p.t, p.Log(), text)
}

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Signal(signal))
}

// Stop sends SIGTERM, and waits for a clean exit.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	p.Exits(0)
}

// Kill is kill -9. It returns once the process is gone.
func (p *Process) Kill() {
	_ = p.command.Process.Kill() // it may have exited already
	<-p.done
}

// Wait waits for the process to exit, and returns its code; -1 if a signal ended it.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(Patience):
		p.t.Fatalf("process %d did not exit", p.PID())
	}
	return p.command.ProcessState.ExitCode()
}

// Exits waits for the process to exit with a code, and checks that its log holds each
// of the texts.
func (p *Process) Exits(code int, texts ...string) *Process {
	p.t.Helper()
	require.Equal(p.t, code, p.Wait(), "the exit code of process %d", p.PID())
	for _, text := range texts {
		require.Contains(p.t, p.Log(), text)
	}
	return p
}

// output can be read while the process writes it.
type output struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.String()
}
