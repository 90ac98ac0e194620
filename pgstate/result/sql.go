package result

import (
	_ "embed"

	"pgweir/pgstate/statement"
)

// Statements of one line.
const (
	lockResultsSQL  = `SELECT pg_advisory_xact_lock(hashtextextended('pgweir results', 0))`
	mayReadTableSQL = `SELECT has_any_column_privilege($1::text, 'SELECT')`
)

// The files in sql/.
var (
	//go:embed sql/fragments.sql
	fragments string
	//go:embed sql/create_result.sql
	createResultText string
	//go:embed sql/declare_pages.sql
	declarePagesText string
	//go:embed sql/deletes_cascade.sql
	deletesCascadeSQL string
	//go:embed sql/describe_result_table.sql
	describeResultTableSQL string
	//go:embed sql/find_parentless.sql
	findParentlessText string
	//go:embed sql/identify_keys.sql
	identifyKeysText string
	//go:embed sql/insert.sql
	insertText string
	//go:embed sql/move_rows.sql
	moveRowsText string
	//go:embed sql/read_foreign_keys.sql
	readForeignKeysSQL string
	//go:embed sql/read_result_tables.sql
	readResultTablesSQL string
	//go:embed sql/retract.sql
	retractText string
	//go:embed sql/rewrites_rows.sql
	rewritesRowsSQL string
	//go:embed sql/search.sql
	searchText string
	//go:embed sql/write_together.sql
	writeTogetherText string
	//go:embed sql/written_since.sql
	writtenSinceText string
)

// Statements that are made from templates.
var (
	createResultSQL   = statement.Parse[*statement.Relation](createResultText)
	declarePagesSQL   = statement.Parse[rowStatement](declarePagesText)
	deleteByKeySQL    = statement.Parse[rowStatement](`{{template "delete by key" .}}`, fragments)
	findParentlessSQL = statement.Parse[parentlessQuery](findParentlessText)
	hasRowsSQL        = statement.Parse[string](`SELECT EXISTS (SELECT FROM {{.}})`)
	identifyKeysSQL   = statement.Parse[rowStatement](identifyKeysText)
	insertSQL         = statement.Parse[rowStatement](insertText, fragments)
	moveRowsSQL       = statement.Parse[rowStatement](moveRowsText, fragments)
	retractSQL        = statement.Parse[rowStatement](retractText, fragments)
	searchSQL         = statement.Parse[searchBlock](searchText)
	writeTogetherSQL  = statement.Parse[[]string](writeTogetherText)
	writtenSinceSQL   = statement.Parse[rowStatement](writtenSinceText)
)
