//go:build unix

package compose

import (
	"path/filepath"
	"testing"

	"pgweir/e2e/harness"
)

// The image has no /tmp.
func TestDemoSaysThatItNeedsTheHost(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	harness.Start(t, []string{"TMPDIR=" + missing}, "demo", "--http=0").Exits(1, "no temporary folder", "the demo needs the host")
}
