package forget

import (
	_ "embed"

	"pgweir/pgstate/statement"
)

// Statements of one line.
const (
	deleteRefusalsSQL = `DELETE FROM pgweir.refused_rows WHERE job = $1 AND stage = $2 AND key_hash = ANY ($3)`
	erasedAgainSQL    = `UPDATE pgweir.rebuilds SET forgotten_to = $2 WHERE shadow = $1`
	recordKeySQL      = `INSERT INTO pgweir.forgotten_keys (job, column_names, salt, digest, offsets) VALUES ($1, $2, $3, $4, $5)`
)

// The files in sql/.
var (
	//go:embed sql/delete_packed.sql
	deletePackedText string
	//go:embed sql/fragments.sql
	fragments string
	//go:embed sql/other_places.sql
	otherPlacesSQL string
	//go:embed sql/pending_keys.sql
	pendingKeysSQL string
)

// Statements that are made from templates.
var (
	deleteOriginsSQL = statement.Parse[string](`DELETE FROM {{.}} WHERE pgweir_stage = $1 AND pgweir_hash = ANY ($2)`)
	deleteRowsSQL    = statement.Parse[holder](`DELETE FROM {{.Name}} WHERE {{template "holds the key" .}}`, fragments)
	findHashesSQL    = statement.Parse[holder](`SELECT array_agg(DISTINCT key_hash) FROM {{.Name}} WHERE {{template "holds the key" .}}`, fragments)
	deletePackedSQL  = statement.Parse[holder](deletePackedText, fragments)
)
