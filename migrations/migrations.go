// Package migrations creates and upgrades the schema pgweir.
//
// golang-migrate reads and orders the files. Its own Postgres drivers take a
// session lock and commit in three steps, so they fail behind PgBouncer and can
// crash into a dirty state. The driver here works inside one transaction.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5"
)

//go:embed *.up.sql
var files embed.FS

// ErrNewer means that a later pgweir has upgraded the schema.
var ErrNewer = errors.New("the schema pgweir is newer than this program; upgrade pgweir")

// Latest is the version that Apply brings the schema to.
func Latest() int {
	names, _ := fs.Glob(files, "*") // the pattern is valid
	return len(names)
}

// Apply upgrades the schema, inside the transaction that conn is in. Processes
// that start together take turns.
func Apply(ctx context.Context, conn *pgx.Conn) error {
	driver := &driver{ctx, conn}
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('pgweir schema', 0))`); err != nil {
		return err
	}
	version, err := Version(ctx, conn)
	switch {
	case err != nil || version == Latest():
		return err
	case version == database.NilVersion:
		if err := driver.install(); err != nil {
			return fmt.Errorf("create the schema pgweir: %w", err)
		}
	}
	source, err := iofs.New(files, ".")
	if err != nil {
		return err
	}
	migrator, err := migrate.NewWithInstance("iofs", source, "postgres", driver)
	if err != nil {
		return err
	}
	return migrator.Up()
}

// Version returns the schema's version, or -1 if there is none. It fails with
// ErrNewer if that is past Latest.
func Version(ctx context.Context, conn *pgx.Conn) (version int, err error) {
	var exists bool
	err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'pgweir' AND tablename = 'schema_migrations')`).Scan(&exists)
	if err != nil || !exists {
		return database.NilVersion, err
	}
	if err := conn.QueryRow(ctx, `SELECT coalesce(max(version), -1) FROM pgweir.schema_migrations`).Scan(&version); err != nil {
		return 0, err
	}
	if version > Latest() {
		return 0, fmt.Errorf("%w (it is at version %d, and this program knows %d)", ErrNewer, version, Latest())
	}
	return version, nil
}

// driver is a database.Driver, whose methods take no context.
type driver struct {
	ctx  context.Context
	conn *pgx.Conn
}

// install looks before it creates, since CREATE SCHEMA IF NOT EXISTS needs a
// right on the database that the owner of a ready-made schema may lack.
func (d *driver) install() error {
	_, err := d.conn.Exec(d.ctx, `
		DO $$ BEGIN
			IF to_regnamespace('pgweir') IS NULL THEN
				CREATE SCHEMA pgweir;
				COMMENT ON SCHEMA pgweir IS 'The state of pgweir''s jobs. Start with: SELECT * FROM pgweir.status';
			END IF;
		END $$;
		CREATE TABLE IF NOT EXISTS pgweir.schema_migrations (version bigint PRIMARY KEY, dirty boolean NOT NULL);
		COMMENT ON TABLE pgweir.schema_migrations IS 'The version of this schema.';
		COMMENT ON COLUMN pgweir.schema_migrations.version IS 'The last migration that was applied.';
		COMMENT ON COLUMN pgweir.schema_migrations.dirty IS 'Always false: a migration commits whole or not at all.'`)
	return err
}

func (d *driver) Run(migration io.Reader) error {
	sql, err := io.ReadAll(migration)
	if err == nil {
		_, err = d.conn.Exec(d.ctx, string(sql))
	}
	return err
}

func (d *driver) SetVersion(version int, dirty bool) error {
	if _, err := d.conn.Exec(d.ctx, `DELETE FROM pgweir.schema_migrations`); err != nil {
		return err
	}
	_, err := d.conn.Exec(d.ctx, `INSERT INTO pgweir.schema_migrations VALUES ($1, $2)`, version, dirty)
	return err
}

func (d *driver) Version() (version int, dirty bool, err error) {
	version, err = Version(d.ctx, d.conn)
	return version, false, err
}

func (*driver) Open(string) (database.Driver, error) { return nil, errors.ErrUnsupported }
func (*driver) Drop() error                          { return errors.ErrUnsupported }
func (*driver) Lock() error                          { return nil }
func (*driver) Unlock() error                        { return nil }
func (*driver) Close() error                         { return nil }
