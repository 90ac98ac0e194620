package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
)

var builtBinary = lazy("build pgweir", func() (string, error) {
	if path := os.Getenv("PGWEIR_TEST_BINARY"); path != "" {
		return path, nil
	}
	dir, err := os.MkdirTemp("", "pgweir-binary-")
	if err != nil {
		return "", err
	}
	atExit(func() error { return os.RemoveAll(dir) })
	path := filepath.Join(dir, "pgweir")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	info, ok := debug.ReadBuildInfo()
	race := ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	build := exec.Command("go", "build", fmt.Sprintf("-race=%t", race), "-buildvcs=false", "-o", path, "pgweir")
	build.Dir = packageDir
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
})

// packageDir is inside the module, which a test that changes directory may no longer be.
var packageDir, _ = os.Getwd()

// Binary returns the path of the pgweir program, built once for the package, with the race detector
// if the test has it. Go's test cache does not see the program's sources: run such tests with -count=1.
// PGWEIR_TEST_BINARY names a program that is built already: the one that `make test` builds for all
// packages, or an earlier release.
func Binary(t testing.TB) string {
	t.Helper()
	return builtBinary(t)
}
