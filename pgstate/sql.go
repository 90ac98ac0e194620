package pgstate

import _ "embed"

// Statements of one line.
const (
	countRefusalsSQL = `SELECT count(*) FROM pgweir.refused_rows WHERE job = $1`
	isShadowSQL      = `SELECT EXISTS (SELECT FROM pgweir.rebuilds WHERE shadow = $1)`
	lastLetterSQL    = `SELECT coalesce(max(id), 0) FROM pgweir.dead_letters WHERE job = $1`
	noteAwaitedSQL   = `UPDATE pgweir.jobs SET awaiting = nullif($3, '') WHERE name = $1 AND uuid = $2`
	noteTroubleSQL   = `UPDATE pgweir.jobs SET trouble = $3 WHERE name = $1 AND uuid = $2 AND trouble IS DISTINCT FROM $3`
	readExpiredSQL   = `SELECT lower(span), upper(span) FROM pgweir.stages, unnest(expired) AS span WHERE job = $1 AND number = $2`
	readPublishedSQL = `SELECT published, republish FROM pgweir.jobs WHERE name = $1`
	readStartupsSQL  = `SELECT name, startup FROM pgweir.sources WHERE job = $1 AND startup IS NOT NULL`
	recordGapSQL     = `INSERT INTO pgweir.gaps VALUES ($1, $2, $3, $4, $5, $6)`
	startJobSQL      = `UPDATE pgweir.jobs SET started = true WHERE name = $1`
)

// The files in sql/.
var (
	//go:embed sql/advance_job.sql
	advanceJobSQL string
	//go:embed sql/advance_stage.sql
	advanceStageSQL string
	//go:embed sql/create_job.sql
	createJobSQL string
	//go:embed sql/describe_job.sql
	describeJobSQL string
	//go:embed sql/describe_source.sql
	describeSourceSQL string
	//go:embed sql/describe_stage.sql
	describeStageSQL string
	//go:embed sql/fill_column.sql
	fillColumnSQL string
	//go:embed sql/list_instances.sql
	listInstancesSQL string
	//go:embed sql/read_job.sql
	readJobSQL string
	//go:embed sql/read_offsets.sql
	readOffsetsSQL string
	//go:embed sql/read_stages.sql
	readStagesSQL string
	//go:embed sql/read_waiting.sql
	readWaitingSQL string
	//go:embed sql/write_expired.sql
	writeExpiredSQL string
	//go:embed sql/write_offsets.sql
	writeOffsetsSQL string
)
