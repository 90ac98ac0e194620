//go:build download

// These tests have a tag of their own because they need Maven Central, and `make test` must pass without it.

package embedded

import (
	"log/slog"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPostgresIsDownloadedWhereNoneIsInstalled(t *testing.T) {
	t.Setenv(binVariable, "")
	t.Setenv("PATH", "/usr/bin:/bin")
	if _, err := exec.LookPath("pg_ctl"); err == nil {
		t.Setenv("PATH", "")
	}
	known := installations
	installations = nil
	defer func() { installations = known }()

	server, err := StartPostgres(t.Context(), slog.Default())
	require.NoError(t, err)
	defer server.Close()
	require.Contains(t, server.bin, server.dir)
	require.NoError(t, execute(t, server.URL(), `CREATE DATABASE sorted TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US'`))
}
