package sink

import (
	_ "embed"

	"pgweir/pgstate/deadletter"
	"pgweir/pgstate/statement"
)

// Statements of one line.
const (
	askToRepublishSQL = `UPDATE pgweir.jobs SET republish = started WHERE name = $1`
)

// The files in sql/.
var (
	//go:embed sql/fragments.sql
	fragments string
	//go:embed sql/clear_refusals.sql
	clearRefusalsText string
	//go:embed sql/count_refusals.sql
	countRefusalsText string
	//go:embed sql/drop_settled_refusals.sql
	dropSettledRefusalsText string
	//go:embed sql/emit_message.sql
	emitMessageSQL string
	//go:embed sql/find_rivals.sql
	findRivalsText string
	//go:embed sql/key_indexes.sql
	keyIndexesSQL string
	//go:embed sql/newest_rows_of_keys.sql
	newestRowsOfKeysText string
	//go:embed sql/purge_ledger.sql
	purgeLedgerText string
	//go:embed sql/put_off_refusals.sql
	putOffRefusalsText string
	//go:embed sql/read_refusals.sql
	readRefusalsSQL string
	//go:embed sql/refuse_rows.sql
	refuseRowsText string
	//go:embed sql/retained_ledger.sql
	retainedLedgerText string
	//go:embed sql/supersede_letters.sql
	supersedeLettersSQL string
	//go:embed sql/take_by_origin.sql
	takeByOriginText string
	//go:embed sql/take_refusals.sql
	takeRefusalsText string
)

// Statements that are made from templates.
var (
	clearRefusalsSQL       = statement.Expand(clearRefusalsText, fragments)
	countRefusalsSQL       = statement.Expand(countRefusalsText, deadletter.NextTry)
	dropSettledRefusalsSQL = statement.Expand(dropSettledRefusalsText, fragments)
	takeRefusalsSQL        = statement.Expand(takeRefusalsText, fragments)
	createKeyIndexSQL      = statement.Parse[looseStatement](`CREATE INDEX {{ident .Index}} ON {{.Name}} ({{.Table.HeldKey .Bare}}, pgweir_end)`)
	findRivalsSQL          = statement.Parse[looseStatement](findRivalsText)
	forgetRetainedSQL      = statement.Parse[*statement.Relation](`DELETE FROM {{.Name}} WHERE NOT {{template "origin expired"}}`, fragments)
	newestRowsOfKeysSQL    = statement.Parse[*statement.Relation](newestRowsOfKeysText)
	purgeLedgerSQL         = statement.Parse[*statement.Relation](purgeLedgerText)
	putOffRefusalsSQL      = statement.Expand(putOffRefusalsText, deadletter.NextTry)
	refuseRowsSQL          = statement.Expand(refuseRowsText, deadletter.NextTry)
	retainedLedgerSQL      = statement.Parse[*statement.Relation](retainedLedgerText, fragments)
	takeByOriginSQL        = statement.Parse[*statement.Relation](takeByOriginText)
)
