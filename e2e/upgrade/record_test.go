package upgrade

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

const heading = "-- What the program at commit %s stored. Recorded by TestUpgrade; never edit it.\n"

// record has the released program run the first rounds, and writes what it stored to the release's file.
func (r *run) record() {
	r.Query(`CREATE TABLE test.users_tables AS SELECT oid FROM pg_class`)
	r.Query(`CREATE PUBLICATION recorder`)
	r.Query(`SELECT pg_create_logical_replication_slot(current_database(), 'pgoutput')`)
	for round := 1; round < lastRound; round++ {
		r.send(round)
		r.runReleased(round)
	}
	require.Equal(r.t, fmt.Sprint(r.from.migrations), r.Value(`SELECT version FROM pgweir.schema_migrations`), "PGWEIR_TEST_BINARY must name the released program")

	stored := fmt.Sprintf(heading, r.from.commit) + strings.Join(r.Query(r.read("dump.sql")), "\n") + "\n" + r.dumpOutbox()
	for variable, value := range r.variables(r.Value(`SELECT uuid FROM pgweir.jobs`)) {
		stored = strings.ReplaceAll(stored, value, "<"+variable+">")
	}
	require.NoError(r.t, os.WriteFile(filepath.Join("testdata", r.name, r.from.name+".sql"), []byte(stored), 0o644))
}

func (r *run) runReleased(round int) {
	if r.flushed {
		r.RunToEnd()
		return
	}
	flags := []string{"--set=table.exec.source.idle-timeout=0"}
	if r.expires {
		flags = append(flags, "--set=pgweir.state-retention=1 s")
	}
	process := r.Start(flags...)
	r.Await(`SELECT records FROM pgweir.jobs`, r.Value(fmt.Sprintf(`SELECT count(*) FROM test.messages WHERE round <= %d`, round)))
	if r.expires {
		r.Await(`SELECT slice_start FROM pgweir.slices WHERE reach_end <= '2024-01-01 00:09'`)
	}
	process.Stop()
}

// dumpOutbox returns statements that fill test.outbox with the messages that the job left in the log.
func (r *run) dumpOutbox() string {
	var statements strings.Builder
	for number, row := range r.Query(`SELECT encode(data, 'hex')
		FROM pg_logical_slot_get_binary_changes(current_database(), NULL, NULL, 'proto_version', '1', 'publication_names', 'recorder', 'messages', 'true')
		WHERE get_byte(data, 0) = ascii('M')`) {
		message, err := hex.DecodeString(row)
		require.NoError(r.t, err)
		// pgoutput's message: its type, flags and position, the prefix and a zero, the content's length, the content.
		prefix, rest, _ := bytes.Cut(message[1+1+8:], []byte{0})
		fmt.Fprintf(&statements, "INSERT INTO test.outbox VALUES (%d, '%s', '%s');\n", number, prefix, escapeBytes(rest[4:]))
	}
	return statements.String()
}

// escapeBytes spells bytes in Postgres' escape format, which leaves text readable.
func escapeBytes(content []byte) string {
	var text strings.Builder
	for _, b := range content {
		if b < ' ' || b > '~' || b == '\\' || b == '\'' {
			fmt.Fprintf(&text, `\%03o`, b)
		} else {
			text.WriteByte(b)
		}
	}
	return text.String()
}
