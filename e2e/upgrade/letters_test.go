package upgrade

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
)

const wholeLetters = `SELECT id, insert_name, source, topic, partition, record_offset, part, record_time, key, payload, reason, set_aside_at FROM pgweir.`

// The released program stored a row for each INSERT. Those rows stay whole, and can be listed and purged.
func TestReleasedLettersOpenWhole(t *testing.T) {
	t.Parallel()
	r := newRun(t, v1, scenario{name: "set_aside"})
	r.restore()
	stored := r.Query(wholeLetters + "dead_letters")
	require.Len(t, stored, 6)
	r.Command("dead-letters", harness.Name).Exits(1, "pgweir run")

	r.RunToEnd()
	r.Expect(wholeLetters+"dead_letters_by_insert", stored...)
	require.Contains(t, r.Command("dead-letters", harness.Name, "--purge", "--insert=minutes").Exits(0).Output(), "purged 2 dead letters")
	r.Expect(`SELECT insert_name, count(*) FROM pgweir.dead_letters GROUP BY insert_name`, "copies|4")
}

// Schema version 7 gave letters a time for their retry and the key of their row.
func TestLettersKeepTheirRetriesAndKeys(t *testing.T) {
	t.Parallel()
	db := harness.NewDB(t)
	db.Query(`CREATE SCHEMA pgweir`)
	paths, err := filepath.Glob("../../migrations/*.up.sql")
	require.NoError(t, err)
	for _, path := range paths {
		if isLetters, _ := filepath.Match("*_letters.up.sql", filepath.Base(path)); isLetters {
			db.Query(`INSERT INTO pgweir.dead_letters (job, insert_name, source, topic, partition, record_offset, part, reason, retry_at, row_key, superseded)
				VALUES ('job', 'a', 's', 't', 0, 0, 0, 'waits', now(), 7, false), ('job', 'b', 's', 't', 0, 0, 0, 'outdated', NULL, 8, true),
				       ('job', 'b', 's', 't', 0, 1, 0, 'unreadable', NULL, NULL, false)`)
		}
		statements, err := os.ReadFile(path)
		require.NoError(t, err)
		db.Query(string(statements))
	}
	db.Expect(`SELECT id, reason, coalesce(waiting_inserts, '{}') FROM pgweir.dead_letters`, "1|waits|{a}", "2|outdated|{}", "3|unreadable|{}")
	db.Expect(`TABLE pgweir.letter_keys`, "job|1|a|7|f", "job|2|b|8|t")
}
