package embedded

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

func execute(t *testing.T, url, statement string) error {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		return err
	}
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), statement)
	return err
}

func TestPostgresKeepsCommitsUntilClosed(t *testing.T) {
	server, err := StartPostgres(t.Context(), slog.Default())
	require.NoError(t, err)
	defer server.Close()
	require.NoError(t, execute(t, server.URL(), `CREATE TABLE kept (n int)`))
	require.ErrorContains(t, execute(t, strings.Replace(server.URL(), server.password, "guess", 1), `SELECT`), "password")

	for _, halt := range []func() error{server.Crash, server.Stop} {
		require.NoError(t, halt())
		require.Error(t, execute(t, server.URL(), `SELECT`))
		require.NoError(t, server.Start())
		require.NoError(t, execute(t, server.URL(), `TABLE kept`))
	}

	require.NoError(t, server.Close())
	require.Error(t, execute(t, server.URL(), `SELECT`))
	require.NoDirExists(t, server.dir)
}

func TestPostgresGoesWithAKilledParent(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("not promised on Windows")
	}
	const asParent = "PGWEIR_TEST_AS_PARENT"
	if os.Getenv(asParent) != "" {
		server, err := StartPostgres(t.Context(), slog.Default())
		require.NoError(t, err)
		fmt.Println(server.URL(), server.dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		runtime.KeepAlive(server)
		return
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), asParent+"=1")
	_, err := parent.StdinPipe()
	require.NoError(t, err)
	output, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	url, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	require.NoError(t, execute(t, url, `SELECT`))

	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	require.Eventually(t, func() bool { _, err := os.Stat(dir); return os.IsNotExist(err) }, time.Minute, 20*time.Millisecond)
	require.Error(t, execute(t, url, `SELECT`))
}

func TestAWrongBinFolderIsNamed(t *testing.T) {
	t.Setenv(binVariable, t.TempDir())
	_, err := StartPostgres(t.Context(), slog.Default())
	require.ErrorContains(t, err, binVariable)
}
