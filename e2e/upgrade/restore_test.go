package upgrade

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

// restore leaves the database and the source topic as the released program left them.
func (r *run) restore() {
	for round := 1; round < lastRound; round++ {
		r.produce(round)
	}
	r.Query(r.releasedMigrations())

	// Slots are named for the job's uuid, and their names must differ across a server.
	uuid := r.Value(`SELECT gen_random_uuid()`)
	stored := r.read(r.name, r.from.name+".sql")
	for variable, value := range r.variables(uuid) {
		stored = strings.ReplaceAll(stored, "<"+variable+">", value)
	}
	r.Query(stored)

	// Retention counts from the last change, which must not be the day of the recording.
	r.Query(`UPDATE pgweir.slices SET touched_at = now()`)
	r.Query(fmt.Sprintf(`UPDATE pgweir.offsets SET topic_id = '%s' WHERE topic = '%s'`, r.sourceTopicID(), r.topics["EVENTS"]))
	if r.from != v1 {
		r.Query(forgetRecordingServer)
	}
	r.restoreSlots()
	r.restoreOutbox(uuid)
}

// forgetRecordingServer clears what only held where the recording was made: checksums of records
// with their timestamps, and positions in that server's log.
const forgetRecordingServer = `UPDATE pgweir.offsets SET landmark_offset = 0, landmark_checksum = 0;
	UPDATE pgweir.replication_slots SET sent_until = NULL, witnesses = '{}', snapshot_offset = 0, files = NULL, publication_oids = NULL`

// variables are the names that differ from run to run. A recording has <VARIABLE> for each.
func (r *run) variables(uuid string) map[string]string {
	variables := map[string]string{
		"UUID":     uuid,
		"UUID_HEX": strings.ReplaceAll(uuid, "-", ""),
		"DATABASE": r.Value(`SELECT current_database()`),
	}
	for variable, topic := range r.topics {
		variables[variable] = topic
	}
	return variables
}

// releasedMigrations returns the statements that make the release's schema.
func (r *run) releasedMigrations() string {
	paths, err := filepath.Glob("../../migrations/*.up.sql")
	require.NoError(r.t, err)
	var statements []byte
	for _, path := range paths[:r.from.migrations] {
		content, err := os.ReadFile(path)
		require.NoError(r.t, err)
		statements = append(statements, content...)
	}
	require.Equal(r.t, r.from.migrationsSum, fmt.Sprintf("%x", sha256.Sum256(statements)), "a released migration never changes; add a new one")
	return `CREATE SCHEMA pgweir;
		CREATE TABLE pgweir.schema_migrations (version bigint PRIMARY KEY, dirty boolean NOT NULL);` + string(statements)
}

// restoreSlots makes the job's publications and slots, and moves its records of them to this server.
func (r *run) restoreSlots() {
	for _, row := range r.Query(`SELECT slot_name, purpose FROM pgweir.replication_slots`) {
		slot, purpose, _ := strings.Cut(row, "|")
		table, isSource := strings.CutPrefix(purpose, "source ")
		publication := `CREATE PUBLICATION ` + slot
		if isSource {
			publication += ` FOR TABLE ONLY ` + table
		}
		if isSource && r.Value(`SELECT current_setting('server_version_num')::int >= 180000`) == "t" {
			publication += ` WITH (publish_generated_columns = stored)`
		}
		r.Query(publication)
		position := r.Value(`SELECT lsn - '0/0' FROM pg_create_logical_replication_slot('` + slot + `', 'pgoutput')`)
		if isSource {
			r.Query(fmt.Sprintf(`UPDATE pgweir.offsets SET next_offset = %s, end_offset = %[1]s WHERE topic = '%s'`, position, table))
		}
	}
	r.Query(`UPDATE pgweir.replication_slots SET system_id = (SELECT system_identifier FROM pg_control_system()), address = '` + r.URL + `'`)
}
