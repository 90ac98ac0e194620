package slotstore

import _ "embed"

// Statements of one line.
const (
	abandonSlotSQL   = `UPDATE pgweir.replication_slots SET ready = false WHERE job_uuid = $1 AND purpose = $2`
	forgetSlotSQL    = `DELETE FROM pgweir.replication_slots WHERE job_uuid = $1 AND purpose = $2`
	hasSlotsSQL      = `SELECT to_regclass('pgweir.replication_slots') IS NOT NULL`
	messageSecretSQL = `SELECT secret FROM pgweir.message_secret`
	sourceOffsetSQL  = `SELECT coalesce(max(next_offset), 0) FROM pgweir.offsets WHERE job = $1 AND topic = $2 AND source = ANY ($3)`
)

// The files in sql/.
var (
	//go:embed sql/orphaned_slots.sql
	orphanedSlotsSQL string
	//go:embed sql/read_relayed.sql
	readRelayedSQL string
	//go:embed sql/read_sent.sql
	readSentSQL string
	//go:embed sql/read_slot.sql
	readSlotSQL string
	//go:embed sql/require_snapshot.sql
	requireSnapshotSQL string
	//go:embed sql/slot_names.sql
	slotNamesSQL string
	//go:embed sql/write_sent.sql
	writeSentSQL string
	//go:embed sql/write_slot.sql
	writeSlotSQL string
	//go:embed sql/write_source_state.sql
	writeSourceStateSQL string
)
