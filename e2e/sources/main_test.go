// Package sources_test runs the ways into a first result: topics by pattern, files, generated
// rows, Protobuf, and the commands init and query.
package sources_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// into declares a Postgres table, and fills it with a query.
func into(name, columns, query string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH ('connector' = 'jdbc', 'table-name' = '%[1]s');\nINSERT INTO %[1]s %[3]s;\n", name, columns, query)
}

// writeFile writes a file in a folder, and returns its path.
func writeFile(t *testing.T, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
