package testenv

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// patience bounds every wait for a server. It is generous, because a busy machine must not fail a test.
const patience = 2 * time.Minute

var postgresServer = lazy("start Postgres", func() (string, error) { return postgresBackend().start() })

// Postgres returns a superuser's URL to a fresh database, which is dropped, with its replication
// slots, when the test ends. The database sorts text as en-US does ('a' before 'B') and its time zone
// is 5:45 east of UTC, so that code which leans on either default fails.
func Postgres(t testing.TB) string {
	t.Helper()
	server := postgresServer(t)
	name := uniqueName("test_")
	require.NoError(t, administer(server,
		`CREATE DATABASE `+name+` TEMPLATE template0 ENCODING 'UTF8' LOCALE_PROVIDER icu ICU_LOCALE 'en-US'`,
		`ALTER DATABASE `+name+` SET timezone = 'Asia/Kathmandu'`))
	t.Cleanup(func() {
		// A slot that is still in use blocks the drop, and its reader takes a moment to go.
		_, err := backoff.Retry(context.Background(), func() (struct{}, error) {
			return struct{}{}, administer(server,
				`SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE database = '`+name+`'`,
				`DROP DATABASE IF EXISTS `+name+` WITH (FORCE)`)
		}, backoff.WithMaxElapsedTime(patience))
		require.NoError(t, err)
	})
	address, err := url.Parse(server)
	require.NoError(t, err)
	address.Path = "/" + name
	return address.String()
}

func administer(server string, statements ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// uniqueName needs no quoting in SQL, and is a valid topic name.
func uniqueName(prefix string) string { return prefix + strings.ToLower(rand.Text()[:16]) }
