//go:build unix

package compose

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// The stubs stand in for Compose and for the list of the machine's listening ports.
const (
	composeStub = `#!/bin/sh
case $1 in
ps) echo "$STUB_PUBLISHED" ;;
port) echo "host-of-$2" ;;
*) echo "compose $* [VERSION=$VERSION JOB_DIR=$JOB_DIR JOB=$JOB]" ;;
esac
`
	ssStub = `#!/bin/sh
for port in $STUB_LISTENING; do echo "LISTEN 0 200 127.0.0.1:$port 0.0.0.0:*"; done
`
	gitStub = "#!/bin/sh\necho v1.2.3\n"
)

// checkout is a folder with the Makefile, the script that it calls, and the stubs.
type checkout struct {
	t   *testing.T
	dir string
}

func newCheckout(t *testing.T) checkout {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	c := checkout{t, dir}
	c.write("Makefile", readFile(t, "../../Makefile"))
	c.write("scripts/compose-env", readFile(t, "../../scripts/compose-env"))
	c.write("bin/compose", composeStub)
	c.write("bin/ss", ssStub)
	c.write("bin/git", gitStub)
	return c
}

func (c checkout) write(name, text string) {
	path := filepath.Join(c.dir, name)
	require.NoError(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(c.t, os.WriteFile(path, []byte(text), 0o700))
}

func (c checkout) tryMake(args ...string) (string, error) {
	command := exec.Command("make", append([]string{"--silent", "COMPOSE=compose"}, args...)...)
	command.Dir = c.dir
	command.Env = []string{"HOME=" + c.dir, "PATH=" + filepath.Join(c.dir, "bin") + ":" + os.Getenv("PATH")}
	output, err := command.CombinedOutput()
	return string(output), err
}

func (c checkout) make(args ...string) string {
	output, err := c.tryMake(args...)
	require.NoError(c.t, err, output)
	return output
}

func TestUpBuildsWithTheVersionAndSaysWhereThingsAre(t *testing.T) {
	output := newCheckout(t).make("up", "PROFILE=rides", "INSTANCES=2")
	require.Contains(t, output, "compose build pgweir [VERSION=v1.2.3 ")
	require.Contains(t, output, "compose --profile rides up --detach --wait --scale pgweir=2 ")
	require.Contains(t, output, "http://host-of-page")
	require.Contains(t, output, "PGWEIR_KAFKA=host-of-redpanda PGWEIR_POSTGRES=postgres://postgres:postgres@host-of-postgres/postgres")
}

func TestJobsPublishTheirPages(t *testing.T) {
	for _, target := range []string{"job", "aggregation_job"} {
		require.Contains(t, newCheckout(t).make(target), "compose run --rm --service-ports "+target+" ")
	}
}

func TestJobMayBeAnywhere(t *testing.T) {
	c := newCheckout(t)
	c.write("my jobs/big spenders.sql", "")
	for _, path := range []string{c.dir + "/my jobs/big spenders.sql", "my jobs/big spenders.sql", "~/my jobs/big spenders.sql"} {
		require.Contains(t, c.make("up", "JOB="+path), "JOB_DIR="+c.dir+"/my jobs JOB=big spenders.sql]", path)
	}
	require.Contains(t, c.make("up", "JOB=surge.sql"), "JOB_DIR= JOB=surge.sql]")

	output, err := c.tryMake("up", "JOB=./missing.sql")
	require.Error(t, err)
	require.Contains(t, output, "./missing.sql, and there is no such file")
}

func TestScriptGetsTheImageWithPython(t *testing.T) {
	c := newCheckout(t)
	c.write("bin/compose", "#!/bin/sh\necho target=$IMAGE_TARGET.\n")
	require.Contains(t, c.make("image", "JOB=pyflink_sql.py"), "target=python.")
	require.Contains(t, c.make("image", "JOB=surge.sql"), "target=.")
	require.Contains(t, readFile(t, "../../Dockerfile"), " AS python\n")
}

func TestUpMovesThePortsThatAreTaken(t *testing.T) {
	runAs := fmt.Sprintf("RUN_AS=%d:%d\n", os.Getuid(), os.Getgid())
	for name, test := range map[string]struct {
		args          []string
		before, after string // of .env
	}{
		"none":              {args: []string{"STUB_LISTENING=54320 19092"}, after: runAs},
		"a local Postgres":  {args: []string{"STUB_LISTENING=5432"}, after: runAs + "POSTGRES_PORT=15432\n"},
		"all, and the next": {args: []string{"STUB_LISTENING=5432 15432 9092 8081"}, after: runAs + "POSTGRES_PORT=15433\nKAFKA_PORT=19092\nHTTP_PORT=18081\n"},
		"by its own server": {args: []string{"STUB_LISTENING=5432", "STUB_PUBLISHED=127.0.0.1:5432->5432/tcp"}, after: runAs},
		"chosen in make":    {args: []string{"STUB_LISTENING=5432", "POSTGRES_PORT=6000"}, after: runAs},
		"chosen in .env":    {args: []string{"STUB_LISTENING=5432"}, before: "POSTGRES_PORT=6000", after: "POSTGRES_PORT=6000\n" + runAs},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t)
			if test.before != "" {
				c.write(".env", test.before)
			}
			for range 2 {
				c.make(append(test.args, "up")...)
				require.Equal(t, test.after, readFile(t, filepath.Join(c.dir, ".env")))
			}
		})
	}
}
