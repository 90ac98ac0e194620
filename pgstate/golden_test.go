package pgstate

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/examples"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
	"pgweir/pgstate/catalog"
	"pgweir/pgstate/lookup"
	"pgweir/pgstate/result"
	"pgweir/pgstate/state"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// The golden files show the tables that a job gets. They are the stored format: a
// released version's tables must still open after any change to them.
func TestTablesOfTheExamples(t *testing.T) {
	for _, name := range []string{"hourly_revenue", "surge", "user_sessions", "top_zones"} {
		text, err := examples.FS.ReadFile(name + ".sql")
		require.NoError(t, err)
		job, err := plan.Compile([]syntax.File{{Name: name + ".sql", Text: text}}, plan.Options{})
		require.NoError(t, err)

		script, store := result.DDL(job), &Store{job: job, prefix: prefixFor(name), lookups: lookup.New()}
		store.newGraph()
		for _, stage := range store.stages {
			for _, table := range stage.state.Relations() {
				script = append(script, table.SQL(catalog.CreateTableSQL))
			}
			if view := stage.state.View(); view != nil {
				script = append(script, state.CreateViewSQL.Render(view))
			}
		}
		got, path := strings.Join(script, "\n\n")+"\n", "testdata/"+name+".sql"
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(got), 0o600))
		}
		want, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, string(want), got)
	}
}
