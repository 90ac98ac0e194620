package schema

import (
	"context"
	"regexp"
	"strconv"

	"pgweir/migrations"
	"pgweir/pgstate/db"
)

// Migrate checks that the server will do, and brings the schema up to date.
func Migrate(tx *db.Tx) error {
	const oldest = 15
	version := tx.Pgx.PgConn().ParameterStatus("server_version")
	if major, err := strconv.Atoi(leadingDigits.FindString(version)); err == nil && major < oldest {
		return db.Stopf("the server runs Postgres %s, and pgweir needs %d or later", version, oldest)
	}
	if encoding := tx.Pgx.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" && encoding != "SQL_ASCII" {
		return db.Stopf("the database's encoding is %s, which can't hold every key; use a database created with ENCODING 'UTF8'", encoding)
	}
	timeout := strconv.FormatInt(tx.Timeout.Milliseconds(), 10)
	if err := tx.Script("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = " + timeout); err != nil {
		return err
	}
	if err := tx.Call(func(ctx context.Context) error { return migrations.Apply(ctx, tx.Pgx) }); err != nil {
		return err
	}
	return tx.Script("COMMIT")
}

var leadingDigits = regexp.MustCompile(`^[0-9]+`)
