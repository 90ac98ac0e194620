package status

import (
	_ "embed"

	"pgweir/pgstate/statement"
)

// Statements of one line.
const (
	nullColumnsSQL  = `SELECT jsonb_build_object('source', name, 'columns', null_columns) FROM pgweir.sources ORDER BY name`
	hasPartsSQL     = `SELECT to_regclass('pgweir.operators') IS NOT NULL`
	limitResultsSQL = `SET LOCAL lock_timeout = '200ms'; SET LOCAL statement_timeout = '2s'; SET LOCAL max_parallel_workers_per_gather = 0`
)

// The files in sql/.
var (
	//go:embed sql/all_rows.sql
	allRowsText string
	//go:embed sql/begin_observing.sql
	beginObservingSQL string
	//go:embed sql/describe_results.sql
	describeResultsSQL string
	//go:embed sql/first_refusals.sql
	firstRefusalsSQL string
	//go:embed sql/first_set_aside.sql
	firstSetAsideSQL string
	//go:embed sql/list_letters.sql
	listLettersText string
	//go:embed sql/list_refusals.sql
	listRefusalsSQL string
	//go:embed sql/read_corrections.sql
	readCorrectionsSQL string
	//go:embed sql/read_parts.sql
	readPartsSQL string
	//go:embed sql/read_results.sql
	readResultsText string
	//go:embed sql/read_status.sql
	readStatusSQL string
	//go:embed sql/read_timelines.sql
	readTimelinesSQL string
)

// Statements that are made from templates.
var (
	allRowsSQL       = statement.Parse[*allRowsQuery](allRowsText)
	createScratchSQL = statement.Parse[string](`CREATE DATABASE {{ident .}} TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'`)
	dropScratchSQL   = statement.Parse[string](`DROP DATABASE IF EXISTS {{ident .}} WITH (FORCE)`)
	listLettersSQL   = statement.Parse[AsideKind](listLettersText)
	readResultsSQL   = statement.Parse[*resultsQuery](readResultsText)
)
