package option_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
)

func TestParsePostgres(t *testing.T) {
	for given, want := range map[string]string{
		"jdbc:postgresql://db:5433/app":                                   "postgres://me:pw@db:5433/app",
		"jdbc:postgresql:app":                                             "postgres://me:pw@localhost/app",
		"jdbc:postgresql://a:1,b:2/app?targetServerType=primary":          "postgres://me:pw@a:1,b:2/app?target_session_attrs=read-write",
		"jdbc:postgresql://db/app?user=you&password=a#b":                  "postgres://you:a%23b@db/app",
		"jdbc:postgresql://db/app?ssl=true&reWriteBatchedInserts=true":    "postgres://me:pw@db/app?sslmode=verify-full",
		"jdbc:postgresql://db/app?ssl&sslmode=require&currentSchema=shop": "postgres://me:pw@db/app?sslmode=require",
		"jdbc:postgresql://db/app?options=-c+work_mem%3D1GB":              "postgres://me:pw@db/app?options=-c%20work_mem%3D1GB",
		"postgresql://you:x@[::1]/app?pool_max_conns=2":                   "postgres://you:x@[::1]/app?pool_max_conns=2",
		"postgres:///app?host=/run/postgresql":                            "postgres://me:pw@/app?host=%2Frun%2Fpostgresql",
	} {
		address, err := option.ParsePostgres(given, "me", "pw")
		require.NoError(t, err, given)
		require.Equal(t, want, address.URL)
	}
	for _, given := range []string{
		"jdbc:mysql://db/app?password=hunter2", "postgres://me:hunter2/x@db/app", "postgres://me:hunter2%@db/app",
		"jdbc:postgresql://db/app?sslhostnameverifier=hunter2", "jdbc:postgresql://db/app?gssEncMode=require", "jdbc:postgresql://db/app?slmode=require",
	} {
		_, err := option.ParsePostgres(given, "", "")
		require.Error(t, err, given)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAnyPasswordReachesTheDriver(t *testing.T) {
	const password = `p@ss:/?#&=+% '"é`
	address, err := option.ParsePostgres("jdbc:postgresql://db/app", "me@corp", password)
	require.NoError(t, err)
	config, err := pgconn.ParseConfig(address.URL)
	require.NoError(t, err)
	require.Equal(t, []string{"me@corp", password}, []string{config.User, config.Password})
}

func TestDuration(t *testing.T) {
	const refused = -1
	for text, want := range map[string]time.Duration{
		"0": 0, "250": 250 * time.Millisecond, "5ms": 5 * time.Millisecond, "10 s": 10 * time.Second, "2 Minutes": 2 * time.Minute,
		"PT1H": time.Hour, "7 days": 168 * time.Hour, "-1 s": refused, "1.5 h": refused, "1 week": refused, "999999 d": refused,
	} {
		pos := syntax.Outside("test")
		set := option.NewSet(pos, nil, syntax.Option{Key: "k", Value: text, KeyPos: pos, ValuePos: pos})
		require.Equal(t, want, set.Duration("k", refused), text)
		require.Equal(t, want == refused, set.Err() != nil, text)
	}
}
