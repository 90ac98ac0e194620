package state

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAScanUsesItsIndexWhenStatisticsAreStale(t *testing.T) {
	conn, err := pgx.Connect(t.Context(), testenv.Postgres(t))
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `
		CREATE SCHEMA pgweir;
		CREATE TABLE pgweir.job_q1_values (scope bigint, hash bigint) WITH (autovacuum_enabled = false);
		CREATE INDEX by_scope ON pgweir.job_q1_values (scope, hash);
		CREATE INDEX by_hash ON pgweir.job_q1_values (hash, scope);
		INSERT INTO pgweir.job_q1_values VALUES (1, 1);
		ANALYZE pgweir.job_q1_values;
		INSERT INTO pgweir.job_q1_values SELECT 1, generate_series(2, 5000);
		SET enable_seqscan = off;
		SET enable_bitmapscan = off`)
	require.NoError(t, err)
	declared := &operator.Table{
		Name: "values", Indexes: [][]int{{0, 1}, {1, 0}},
		Columns: []operator.Column{{Name: "scope", Type: value.BigIntType}, {Name: "hash", Type: value.BigIntType}},
	}
	table := New(&Scope{}, &plan.Stage{}).newTable(declared, "job_q1_values")

	for index, name := range []string{"by_scope", "by_hash"} {
		query := table.statement(&operator.Scan{Table: declared, Index: index, Equal: 1, Between: true}).sql
		rows, _ := conn.Query(t.Context(), "EXPLAIN "+query, []int64{2}, []int64{0}, []int64{5000})
		lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
		require.NoError(t, err)
		require.Contains(t, strings.Join(lines, "\n"), "using "+name)
	}
}
