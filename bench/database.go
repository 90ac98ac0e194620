package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A database is where one engine writes. It is made anew for each run and left for inspection.
type database struct {
	*pgx.Conn
	name string
	jdbc string
}

var (
	resultsDDL = regexp.MustCompile(`(?s)CREATE TABLE results \(.*?\n\)`)
	toPostgres = strings.NewReplacer(" STRING", " text", " DOUBLE", " float8", " NOT ENFORCED", "")
)

// freshDatabase creates the job's result table, which Flink can't, so that every engine writes the same one.
func (b *bench) freshDatabase(e engine, w workload) (*database, error) {
	job, err := os.ReadFile(w.jobFile())
	if err != nil {
		return nil, err
	}
	name := "pgweir_bench_" + e.name
	// The checkpoint spares this run the writes that the last one left behind.
	for _, statement := range []string{"DROP DATABASE IF EXISTS " + name + " WITH (FORCE)", "CREATE DATABASE " + name, "CHECKPOINT"} {
		if _, err := b.postgres.Exec(b.ctx, statement); err != nil {
			return nil, fmt.Errorf("%s: %w", statement, err)
		}
	}
	config := b.postgres.Config()
	config.Database = name
	conn, err := pgx.ConnectConfig(b.ctx, config)
	if err != nil {
		return nil, err
	}
	query := url.Values{"user": {config.User}, "sslmode": {"disable"}, "reWriteBatchedInserts": {"true"}}
	if config.Password != "" {
		query.Set("password", config.Password)
	}
	db := &database{conn, name, fmt.Sprintf("jdbc:postgresql://%s:%d/%s?%s", config.Host, config.Port, name, query.Encode())}
	if _, err := conn.Exec(b.ctx, toPostgres.Replace(string(resultsDDL.Find(job)))+";"+w.setup); err != nil {
		db.close()
		return nil, fmt.Errorf("create the tables of %s: %w", w.jobFile(), err)
	}
	return db, nil
}

func (db *database) close() { _ = db.Close(context.Background()) }

// settle does at once what Postgres would do in the background after much work. After the
// checkpoint each page's first change is logged whole.
func (db *database) settle(ctx context.Context) error {
	if _, err := db.Exec(ctx, "VACUUM ANALYZE"); err != nil {
		return err
	}
	_, err := db.Exec(ctx, "CHECKPOINT")
	return err
}

// stopVacuum keeps autovacuum's work on this run's tables out of the next run, which may be another engine's.
func (db *database) stopVacuum(ctx context.Context) error {
	_, err := db.Exec(ctx, `
		DO $$ DECLARE name regclass; BEGIN
			FOR name IN SELECT relid FROM pg_stat_user_tables LOOP
				EXECUTE format('ALTER TABLE %s SET (autovacuum_enabled = false)', name);
			END LOOP;
		END $$`)
	return err
}

var errNoResults = errors.New("the table results is empty")

// A digest stands for a result table's rows, in any order.
type digest struct {
	rows int64
	hash string
}

// digest rounds DOUBLE columns, whose last digits depend on the order of addition. The jobs sum
// whole cents, so no true value lies near a rounding boundary.
func (db *database) digest(ctx context.Context) (d digest, err error) {
	var columns string
	err = db.QueryRow(ctx, `
		SELECT string_agg(format(CASE atttypid WHEN 'float8'::regtype THEN 'round(%I * 1000)' ELSE '%I' END, attname), ', ' ORDER BY attnum)
		FROM pg_attribute WHERE attrelid = 'results'::regclass AND attnum > 0`).Scan(&columns)
	if err == nil {
		err = db.QueryRow(ctx, `SELECT count(*), coalesce(sum(hash_record_extended(ROW(`+columns+`), 0)), 0)::text FROM results`).Scan(&d.rows, &d.hash)
	}
	if err != nil {
		return d, fmt.Errorf("read the results in %s: %w", db.name, err)
	}
	if d.rows == 0 {
		return d, fmt.Errorf("%s: %w", db.name, errNoResults)
	}
	return d, nil
}
