//go:build peers

// Package peers tests pgweir beside the real programs that it works with: Debezium, a schema
// registry, and old or specially configured Kafka brokers. They need Java 17 and Maven, which
// fetches them. Each is a JVM, so the tests run one at a time. scripts/peers runs them.
package peers

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
)

// jvm is a Java process. It is killed when the test ends, and a test that has failed prints
// the end of its log.
type jvm struct {
	t      testing.TB
	dir    string // its working directory, which has its output and its log
	exited chan struct{}
}

// classpath returns the jars of scripts/jvm/NAME.xml.
func classpath(t testing.TB, name string) string {
	t.Helper()
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	require.NoError(t, err)
	script := exec.Command(filepath.Join(strings.TrimSpace(string(root)), "scripts", "classpath"), name)
	script.Stderr = os.Stderr
	jars, err := script.Output()
	require.NoError(t, err, "fetch the %s jars", name)
	return string(jars)
}

// java returns a command for a JVM that is small and starts quickly.
func java(args ...string) *exec.Cmd {
	return exec.Command("java", slices.Concat([]string{"-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8"}, args)...)
}

func startJVM(t testing.TB, name string, args ...string) *jvm {
	t.Helper()
	j := &jvm{t: t, dir: t.TempDir(), exited: make(chan struct{})}
	output, err := os.Create(filepath.Join(j.dir, "output"))
	require.NoError(t, err)
	defer output.Close()
	log, err := os.Create(filepath.Join(j.dir, "log"))
	require.NoError(t, err)
	defer log.Close()

	command := java(args...)
	command.Dir = j.dir
	command.Stdout = output
	command.Stderr = log
	require.NoError(t, command.Start())
	go func() {
		_ = command.Wait() // await reports an exit
		close(j.exited)
	}()
	t.Cleanup(func() {
		_ = command.Process.Kill() // it may have exited already
		<-j.exited
		if t.Failed() {
			t.Logf("%s:\n%s\n%s", name, tail(j.read("output")), tail(j.read("log")))
		}
	})
	return j
}

// read returns what the process has written so far to its "output" or its "log".
func (j *jvm) read(stream string) string {
	content, err := os.ReadFile(filepath.Join(j.dir, stream))
	require.NoError(j.t, err)
	return string(content)
}

// await waits for a condition, and fails the test at once if the process exits.
func (j *jvm) await(what string, holds func() bool) {
	j.t.Helper()
	harness.Eventually(j.t, what, func() bool {
		select {
		case <-j.exited:
			j.t.Fatalf("Java exited before %s", what)
		default:
		}
		return holds()
	})
}

func tail(text string) string {
	const length = 4000
	return text[max(0, len(text)-length):]
}

// writeFile makes a file that lasts as long as the test, and returns its path.
func writeFile(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
