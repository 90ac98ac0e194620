package session_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/operator/operatortest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// copyToPostgres makes a temporary table with the rows that a driver has stored in one.
func copyToPostgres(t *testing.T, conn *pgx.Conn, d *operatortest.Driver, table *operator.Table) {
	var columns, rows []string
	for _, column := range table.Columns {
		columns = append(columns, pgx.Identifier{column.Name}.Sanitize()+" "+pgwire.For(column.Type).Name)
	}
	everything := &operator.Scan{Table: table, Between: true}
	everything.Add(value.Int(0), value.Int(1<<62))
	require.NoError(t, d.Store.Scan(everything, func(row *operator.Row) {
		var fields []string
		for i, v := range row.Values {
			fields = append(fields, "'"+string(value.AppendText(nil, table.Columns[i].Type, v, time.UTC))+"'")
		}
		rows = append(rows, "("+strings.Join(fields, ", ")+")")
	}, nil))
	_, err := conn.Exec(t.Context(), fmt.Sprintf("CREATE TEMP TABLE %s (%s); INSERT INTO %[1]s VALUES %[3]s",
		table.Name, strings.Join(columns, ", "), strings.Join(rows, ", ")))
	require.NoError(t, err)
}

func TestTheViewShowsOpenSessions(t *testing.T) {
	url := testenv.Postgres(t)
	for q, want := range map[query]string{
		{keys: 1, partition: 1}:                                 `("1970-01-01 00:00:05","1970-01-01 00:00:07",ann,2,7,3,4,b,c,2)`,
		{keys: 2, partition: 1, distinct: true, retracts: true}: `("1970-01-01 00:00:05","1970-01-01 00:00:07",ann,home,2,7,3,4,b,c,2,7,2)`,
	} {
		conn, err := pgx.Connect(t.Context(), url)
		require.NoError(t, err)
		d := q.start(t)
		q.add(d, 1, click{0, "ann", "home", 1, "a"})
		q.add(d, 1, click{5 * gap, "ann", "home", 3, "b"})
		q.add(d, 1, click{6 * gap, "ann", "home", 4, "c"})
		d.Commit(2 * gap)
		view := d.Operator.(operator.Viewer).View(operator.ViewNames{
			Closed: "timestamp '1970-01-01 00:00:02'",
			Table: func(table *operator.Table) string {
				copyToPostgres(t, conn, d, table)
				return table.Name
			},
		})
		var names []string
		for _, column := range view.Columns {
			names = append(names, pgx.Identifier{column.Name}.Sanitize())
		}
		rows, err := conn.Query(t.Context(), "SELECT ROW("+strings.Join(names, ", ")+")::text FROM ("+view.Query+") AS v")
		require.NoError(t, err)
		got, err := pgx.CollectRows(rows, pgx.RowTo[string])
		require.NoError(t, err)
		require.Equal(t, []string{want}, got)
		require.NoError(t, conn.Close(t.Context()))
	}
}
