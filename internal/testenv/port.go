package testenv

import (
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/embedded"
)

// FreePort returns a loopback port for a server that starts later, restarts or stays down.
// A port that came from listening on port 0 may go to another test as soon as it is closed.
func FreePort(t testing.TB) int {
	t.Helper()
	port, err := embedded.FreePort()
	require.NoError(t, err)
	return port
}
