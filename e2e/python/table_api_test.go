package python_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
)

// The expected rows are those of real PyFlink; `make pyflink-conformance` writes them.
func TestTableAPIGivesPyFlinksRows(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/table_api/expected.json")
	require.NoError(t, err)
	var expected map[string][]string
	require.NoError(t, json.Unmarshal(text, &expected))

	job := harness.NewJob(t, "")
	job.Path = "testdata/table_api/job.py"
	job.RunToEnd()
	job.Expect("TABLE pgweir.dead_letters")
	require.Len(t, job.Query("SELECT DISTINCT name FROM results"), len(expected))
	for name, rows := range expected {
		t.Run(name, func(t *testing.T) {
			require.ElementsMatch(t, rows, job.Query("SELECT cells FROM results WHERE name = '"+name+"'"))
		})
	}
}
