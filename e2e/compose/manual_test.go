//go:build unix

package compose

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/manual"
)

// TestManualSetup runs the commands with which the README and the tutorial set up pgweir and its servers.
func TestManualSetup(t *testing.T) {
	for _, page := range []string{manual.Readme, manual.Tutorial} {
		for _, block := range manual.Blocks(t, page) {
			for _, words := range block.Commands() {
				if words[0] == "pgweir" || words[0] == "curl" {
					continue // package tools runs these
				}
				t.Run(strings.Join(words[:2], " "), func(t *testing.T) { runSetup(t, words[0], words[1:]) })
			}
		}
	}
}

func runSetup(t *testing.T, program string, args []string) {
	switch program {
	case "go":
		runGoInstall(t, args)
	case "make":
		runMake(t, args)
	case "docker":
		runComposeUp(t, args)
	case "export":
		checkAddresses(t, args)
	default:
		t.Fatalf("no test runs %s", program)
	}
}

func runGoInstall(t *testing.T, args []string) {
	bin := t.TempDir()
	install := exec.Command("go", args...)
	install.Dir = manual.Root
	install.Env = append(os.Environ(), "GOBIN="+bin, "GOFLAGS=-buildvcs=false "+os.Getenv("GOFLAGS"))
	output, err := install.CombinedOutput()
	require.NoError(t, err, string(output))
	require.NoError(t, exec.Command(filepath.Join(bin, "pgweir"), "version").Run())
}

// runMake has stubs for Go and pgweir too: make test would run this test again, and the demo has a test of its own.
func runMake(t *testing.T, args []string) {
	c := newCheckout(t)
	c.write("bin/go", "#!/bin/sh\necho go $*\n")
	c.write("pgweir", "#!/bin/sh\necho pgweir $*\n")
	printed := map[string]string{"demo": "pgweir demo", "test": "go test", "up": "compose up", "help": "aggregation_job"}
	require.Contains(t, printed, args[0])
	require.Contains(t, c.make(args...), printed[args[0]])
}

func runComposeUp(t *testing.T, args []string) {
	output, err := exec.Command(filepath.Join(newCheckout(t).dir, "bin", args[0]), args[1:]...).Output()
	require.NoError(t, err)
	command, _, _ := strings.Cut(string(output), "[")
	started, isUp := strings.CutPrefix(command, "compose up -d ")
	require.True(t, isUp, command)
	for _, name := range strings.Fields(started) {
		require.Contains(t, loadServices(t, nil), name)
	}
}

// checkAddresses requires the variables to name the servers as compose.yaml publishes them.
func checkAddresses(t *testing.T, variables []string) {
	services := loadServices(t, nil)
	address := func(service string) string { return "localhost:" + strings.Split(services[service].Ports[0], ":")[1] }
	require.ElementsMatch(t, []string{
		"PGWEIR_KAFKA=" + address("redpanda"),
		"PGWEIR_POSTGRES=postgres://postgres:postgres@" + address("postgres") + "/postgres",
	}, variables)
}
