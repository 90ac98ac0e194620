package status

import (
	_ "embed"

	"pgweir/pgstate/statement"
)

// Statements of one line.
const (
	nullColumnsSQL = `SELECT jsonb_build_object('source', name, 'columns', null_columns) FROM pgweir.sources ORDER BY name`
)

// The files in sql/.
var (
	//go:embed sql/fragments.sql
	fragments string
	//go:embed sql/all_rows.sql
	allRowsText string
	//go:embed sql/begin_observing.sql
	beginObservingSQL string
	//go:embed sql/first_refusals.sql
	firstRefusalsSQL string
	//go:embed sql/first_set_aside.sql
	firstSetAsideSQL string
	//go:embed sql/newest_letters.sql
	newestLettersSQL string
	//go:embed sql/newest_rows.sql
	newestRowsText string
	//go:embed sql/read_status.sql
	readStatusSQL string
	//go:embed sql/read_timelines.sql
	readTimelinesSQL string
	//go:embed sql/time_index.sql
	timeIndexSQL string
)

// Statements that are made from templates.
var (
	allRowsSQL       = statement.Parse[*rowsQuery](allRowsText, fragments)
	createScratchSQL = statement.Parse[string](`CREATE DATABASE {{ident .}} TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'`)
	dropScratchSQL   = statement.Parse[string](`DROP DATABASE IF EXISTS {{ident .}} WITH (FORCE)`)
	newestRowsSQL    = statement.Parse[*rowsQuery](newestRowsText, fragments)
)
