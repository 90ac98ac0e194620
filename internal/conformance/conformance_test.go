package conformance_test

import (
	"encoding/json"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"pgweir/internal/conformance"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func rows(t *testing.T, list string) (parsed []conformance.Row) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte("["+list+"]"), &parsed))
	return parsed
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		want, got string
		equal     bool
	}{
		{`[1],[2]`, `[2],[1]`, true},
		{`[1],[1]`, `[1]`, false},
		{`[1]`, `[1],[1]`, false},
		{`[1]`, `[1,null]`, false},
		{`[0.3]`, `[0.30000000000000004]`, true},
		{`[1.0E10]`, `[10000000000.0]`, true},
		{`[0.3]`, `[0.300000001]`, false},
		{`[9007199254740993]`, `[9007199254740992]`, false},
		{`["1.50"]`, `["1.5"]`, false},
		{`["\u00e9"]`, `["é"]`, true},
		{`[""]`, `[null]`, false},
		{`[0.0]`, `[null]`, false},
		{`["1"]`, `[1]`, false},
	} {
		err := conformance.Compare(rows(t, c.want), rows(t, c.got))
		require.Equal(t, c.equal, err == nil, "%s and %s: %v", c.want, c.got, err)
	}
}

func TestReadTableSpellsValuesAsTheFilesDo(t *testing.T) {
	url := testenv.Postgres(t)
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `CREATE TABLE r AS SELECT 1 a, 3::float8 b, 'NaN'::float8 c, 0::numeric(8,3) d, true e,
		'' f, NULL g, date '2000-02-29' h, timestamp '2024-05-01 12:00:00.12' i, timestamptz '2024-05-01 12:00+02' j`)
	require.NoError(t, err)

	got, err := conformance.ReadTable(t.Context(), url, "r")
	require.NoError(t, err)
	require.Equal(t, rows(t, `[1,3.0,"NaN","0.000",true,"",null,"2000-02-29","2024-05-01 12:00:00.120","2024-05-01 10:00:00.000"]`), got)

	_, err = conformance.ReadTable(t.Context(), url, "absent")
	require.ErrorContains(t, err, "does not exist")
}

func TestEveryCaseIsComplete(t *testing.T) {
	cases, err := conformance.LoadAll("../../testdata/conformance")
	require.NoError(t, err)
	for _, c := range cases {
		require.NotEmpty(t, c.Events, c.Name)
		require.ErrorContains(t, c.Check(conformance.ExpectedFile, nil), "missing", c.Name)
	}
}
