package shadow

import (
	_ "embed"

	"pgweir/pgstate/statement"
)

// Statements of one line.
const (
	noRecordsSQL = `SELECT 0::bigint AS place, NULL::bytea AS key, NULL::bytea AS value WHERE false`
	standsSQL    = `SELECT EXISTS (SELECT FROM pgweir.rebuilds WHERE shadow = $1)`
)

// The files in sql/.
var (
	//go:embed sql/adopt_counts.sql
	adoptCountsSQL string
	//go:embed sql/adopt_rows.sql
	adoptRowsSQL string
	//go:embed sql/begin_rebuild.sql
	beginRebuildSQL string
	//go:embed sql/compare_counts.sql
	compareCountsText string
	//go:embed sql/create_table.sql
	createTableText string
	//go:embed sql/drop_replaced.sql
	dropReplacedSQL string
	//go:embed sql/find_counted.sql
	findCountedSQL string
	//go:embed sql/find_rebuild.sql
	findRebuildSQL string
	//go:embed sql/ledger_records.sql
	ledgerRecordsText string
	//go:embed sql/note_other_logs.sql
	noteOtherLogsSQL string
	//go:embed sql/record_table.sql
	recordTableSQL string
	//go:embed sql/replace_rows.sql
	replaceRowsText string
	//go:embed sql/seal.sql
	sealSQL string
	//go:embed sql/table_history.sql
	tableHistorySQL string
	//go:embed sql/topic_difference.sql
	topicDifferenceText string
	//go:embed sql/topic_writer.sql
	topicWriterSQL string
)

// Statements that are made from templates.
var (
	createRecordsSQL   = statement.Parse[string](`CREATE TABLE {{.}} (place bigint GENERATED ALWAYS AS IDENTITY, key bytea, value bytea)`)
	heldRecordsSQL     = statement.Parse[string](`SELECT place, key, value FROM {{.}}`)
	compareCountsSQL   = statement.Parse[countedTables](compareCountsText)
	createTableSQL     = statement.Parse[shadowTable](createTableText)
	replaceRowsSQL     = statement.Parse[[]*tableDifference](replaceRowsText)
	topicDifferenceSQL = statement.Parse[topicDifference](topicDifferenceText)
	ledgerRecordsSQL   = statement.Parse[ledgerRows](ledgerRecordsText)
)
