package reset

import (
	_ "embed"

	"pgweir/pgstate/statement"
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
	//go:embed sql/own_tables.sql
	ownTablesSQL string
	//go:embed sql/references_from_outside.sql
	referencesFromOutsideSQL string
)

// Statements that are made from templates.
var (
	deleteAllRowsSQL       = statement.Parse[[]string](deleteAllRowsText)
	dropTailPublicationSQL = statement.Parse[string](dropTailPublicationText)
	truncateTablesSQL      = statement.Parse[[]string](`TRUNCATE {{range $i, $table := .}}{{if $i}}, {{end}}{{$table}}{{end}}`)
)
