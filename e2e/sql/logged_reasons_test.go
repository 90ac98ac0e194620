package sql_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLogGivesARefusedRowItsOwnReason(t *testing.T) {
	f := newFixture(t, eventColumns, table("sums", "k STRING PRIMARY KEY NOT ENFORCED, n BIGINT")+"INSERT INTO sums SELECT k, SUM(v) FROM events GROUP BY k")
	f.Query("CREATE TABLE sums (k text PRIMARY KEY, n bigint CONSTRAINT small CHECK (n < 10))")
	f.send(event("a", 10, 0), "not JSON")
	require.Regexp(t, `refused_rows.* check constraint small`, f.RunToEnd().Log())
}
