package edit

import (
	_ "embed"

	"pgweir/pgstate/statement"
)

// Statements of one line.
const (
	countRejectedSQL   = `UPDATE pgweir.jobs SET rejected = (SELECT count(*) FROM pgweir.dead_letters_by_insert WHERE job = $1) WHERE name = $1`
	findJobSQL         = `SELECT uuid::text, prefix, definition, revision, watermark FROM pgweir.jobs WHERE name = $1`
	readTotalsSQL      = `SELECT totals FROM pgweir.jobs WHERE name = $1`
	writeTotalsSQL     = `UPDATE pgweir.jobs SET totals = $2, trends = '{}', warnings = '{}' WHERE name = $1`
	soughtSQL          = `UPDATE pgweir.jobs SET started = true, trouble = NULL WHERE name = $1`
	writtenByOthersSQL = `SELECT EXISTS (SELECT FROM pgweir.result_tables WHERE job <> $1 AND table_schema = $2 AND table_name = $3)`
)

// keyList is the columns of a keyedTable's key.
const keyList = `{{range $i, $name := .Key}}{{if $i}}, {{end}}{{ident $name}}{{end}}`

// The files in sql/.
var (
	//go:embed sql/drop_key.sql
	dropKeyText string
	//go:embed sql/drop_offset.sql
	dropOffsetSQL string
	//go:embed sql/drop_sources.sql
	dropSourcesSQL string
	//go:embed sql/find_created.sql
	findCreatedSQL string
	//go:embed sql/find_own_key.sql
	findOwnKeySQL string
	//go:embed sql/find_recorded.sql
	findRecordedSQL string
	//go:embed sql/inherit_record.sql
	inheritRecordSQL string
	//go:embed sql/move_offset.sql
	moveOffsetSQL string
	//go:embed sql/move_topics.sql
	moveTopicsSQL string
	//go:embed sql/orphan_slots.sql
	orphanSlotsSQL string
	//go:embed sql/own_relations.sql
	ownRelationsSQL string
	//go:embed sql/read_comments.sql
	readCommentsSQL string
	//go:embed sql/read_history.sql
	readHistorySQL string
	//go:embed sql/read_stages.sql
	readStagesSQL string
	//go:embed sql/record_created.sql
	recordCreatedSQL string
	//go:embed sql/record_seek.sql
	recordSeekSQL string
	//go:embed sql/relabel_keys.sql
	relabelKeysSQL string
	//go:embed sql/relabel_letters.sql
	relabelLettersText string
	//go:embed sql/rename_sources.sql
	renameSourcesSQL string
	//go:embed sql/renumber_origins.sql
	renumberOriginsText string
	//go:embed sql/renumber_stages.sql
	renumberStagesSQL string
	//go:embed sql/retire_tables.sql
	retireTablesSQL string
	//go:embed sql/settle_names.sql
	settleNamesSQL string
	//go:embed sql/settle_numbers.sql
	settleNumbersSQL string
)

// Statements that are made from templates.
var (
	addPrimaryKeySQL   = statement.Parse[keyedTable](`ALTER TABLE {{.Name}} ADD PRIMARY KEY (` + keyList + `), REPLICA IDENTITY DEFAULT`)
	addUniqueKeySQL    = statement.Parse[namedKey](`ALTER TABLE {{.Name}} ADD CONSTRAINT {{ident .Constraint}} UNIQUE (` + keyList + `)`)
	copyRowsSQL        = statement.Parse[rowCopy](`INSERT INTO {{.To}} ({{names .Columns}}) SELECT {{names .Columns}} FROM {{.From}}`)
	keyHasNullSQL      = statement.Parse[keyedTable](`SELECT EXISTS (SELECT FROM {{.Name}} WHERE num_nulls(` + keyList + `) > 0)`)
	violatesKeySQL     = statement.Parse[keyedTable](`SELECT EXISTS (SELECT FROM {{.Name}} GROUP BY ` + keyList + ` HAVING count(*) > 1 OR num_nulls(` + keyList + `) > 0)`)
	renumberOriginsSQL = statement.Parse[string](renumberOriginsText)
	relabelLettersSQL  = statement.Parse[string](relabelLettersText)
	dropKeySQL         = statement.Parse[namedKey](dropKeyText)
)
