package schema

// Statements of one line.
const (
	identifyJobSQL = `SELECT uuid::text, prefix FROM pgweir.jobs WHERE name = $1`
	jobNamesSQL    = `SELECT name FROM pgweir.jobs ORDER BY name`
)
