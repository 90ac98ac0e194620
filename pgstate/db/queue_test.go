package db_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/internal/testenv"
	"pgweir/pgstate/db"
	"pgweir/pgstate/statement"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const addSQL = "INSERT INTO log SELECT unnest($1::bigint[])"

func rowsOf(n int) *db.RowSet {
	rows := db.NewRowSet(db.BigintType)
	rows.Add(value.Int(int64(n)))
	return rows
}

// Every sequence of four ways to give a statement runs in the order given.
func TestStatementsKeepTheirOrder(t *testing.T) {
	log := &statement.Relation{Name: "log", Columns: []statement.Column{{Name: "n", Type: db.BigintType}}}
	ways := []func(*db.Tx, int) error{
		func(tx *db.Tx, n int) error {
			tx.Later("INSERT INTO log VALUES (" + string(rune('0'+n)) + ") -- a comment")
			return nil
		},
		func(tx *db.Tx, n int) error { tx.Later("INSERT INTO log VALUES ($1)", n); return nil },
		func(tx *db.Tx, n int) error { return rowsOf(n).Defer(tx, addSQL) },
		func(tx *db.Tx, n int) error { return rowsOf(n).Run(tx, addSQL, nil) },
		func(tx *db.Tx, n int) error { return tx.CopyRows(log, rowsOf(n).Take()) },
		func(tx *db.Tx, n int) error { return rowsOf(n).Copy(tx, log) },
	}
	require.NoError(t, db.Visit(t.Context(), testenv.Postgres(t), func(tx *db.Tx) error {
		require.NoError(t, tx.Script("BEGIN; CREATE TABLE log (n bigint, place serial)"))
		for sequence := range 6 * 6 * 6 * 6 {
			for n, rest := 0, sequence; n < 4; n, rest = n+1, rest/len(ways) {
				require.NoError(t, ways[rest%len(ways)](tx, n))
			}
			var order []int
			const takeSQL = "WITH taken AS (DELETE FROM log RETURNING *) SELECT array_agg(n ORDER BY place) FROM taken"
			require.NoError(t, tx.Query(takeSQL, nil, []any{&order}, nil))
			require.Equal(t, []int{0, 1, 2, 3}, order, "sequence %d", sequence)
		}
		return nil
	}))
}

func TestTheErrorOfADeferredStatementComesWithTheNext(t *testing.T) {
	err := db.Visit(t.Context(), testenv.Postgres(t), func(tx *db.Tx) error {
		require.NoError(t, rowsOf(1).Defer(tx, addSQL))
		return tx.Bulk("SELECT 1", []pgwire.Type{}, nil, nil)
	})
	require.True(t, db.HasCode(err, db.CodeNoTable), err)
}

func TestTheErrorOfABackgroundCopyIsNeverLost(t *testing.T) {
	missing := &statement.Relation{Name: "missing", Columns: []statement.Column{{Name: "n", Type: db.BigintType}}}
	for _, callsAfter := range []int{0, 2} {
		err := db.Visit(t.Context(), testenv.Postgres(t), func(tx *db.Tx) error {
			require.NoError(t, rowsOf(1).Copy(tx, missing))
			for range callsAfter {
				require.True(t, db.HasCode(tx.Script("SELECT"), db.CodeNoTable))
			}
			return nil
		})
		require.True(t, db.HasCode(err, db.CodeNoTable), err)
	}
}
