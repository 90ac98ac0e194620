package reset

import (
	_ "embed"

	"pgweir/pgstate/statement"
)

// Statements of one line.
const (
	endRebuildSQL        = `DELETE FROM pgweir.rebuilds WHERE job = $1 RETURNING shadow`
	findPrefixSQL        = `SELECT prefix FROM pgweir.jobs WHERE name = $1`
	orphanShadowSlotsSQL = `UPDATE pgweir.replication_slots SET job = $1 WHERE job = $2`
	shadowTablesSQL      = `SELECT tablename::text FROM pg_tables WHERE schemaname = 'pgweir' AND starts_with(tablename, $1)`
)

// The files in sql/.
var (
	//go:embed sql/counted_partitions.sql
	countedPartitionsSQL string
	//go:embed sql/delete_all_rows.sql
	deleteAllRowsText string
	//go:embed sql/drop_tail_publication.sql
	dropTailPublicationText string
	//go:embed sql/forget_job.sql
	forgetJobSQL string
	//go:embed sql/interrupt_shadow.sql
	interruptShadowSQL string
	//go:embed sql/orphan_unused_relay.sql
	orphanUnusedRelaySQL string
	//go:embed sql/references_from_outside.sql
	referencesFromOutsideSQL string
)

// Statements that are made from templates.
var (
	deleteAllRowsSQL       = statement.Parse[[]string](deleteAllRowsText)
	dropTailPublicationSQL = statement.Parse[string](dropTailPublicationText)
	truncateTablesSQL      = statement.Parse[[]string](`TRUNCATE {{range $i, $table := .}}{{if $i}}, {{end}}{{$table}}{{end}}`)
)
