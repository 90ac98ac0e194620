package state

import (
	_ "embed"

	"pgweir/pgstate/statement"
)

// Statements of one line.
const (
	dropSlicesSQL  = `DELETE FROM pgweir.slices WHERE job = $1 AND stage = $2 AND slice_start = ANY ($3)`
	emptySlicesSQL = `UPDATE pgweir.slices SET row_count = 0, value_count = 0 WHERE job = $1 AND stage = $2`
	hasRelationSQL = `SELECT to_regclass($1) IS NOT NULL`
)

// The files in sql/.
var (
	//go:embed sql/fragments.sql
	fragments string
	//go:embed sql/closed_until.sql
	closedUntilText string
	//go:embed sql/create_view.sql
	createViewText string
	//go:embed sql/delete_ranges.sql
	deleteRangesText string
	//go:embed sql/drop_empty_slices.sql
	dropEmptySlicesSQL string
	//go:embed sql/expire_slices.sql
	expireSlicesText string
	//go:embed sql/find_slices.sql
	findSlicesText string
	//go:embed sql/has_index.sql
	hasIndexSQL string
	//go:embed sql/list_slices.sql
	listSlicesText string
	//go:embed sql/read_rows.sql
	readRowsText string
	//go:embed sql/scan.sql
	scanText string
	//go:embed sql/touch_slices.sql
	touchSlicesSQL string
	//go:embed sql/update_rows.sql
	updateRowsText string
)

// Statements that are made from templates.
var (
	closedUntilSQL  = statement.Parse[stageID](closedUntilText)
	CreateViewSQL   = statement.Parse[*View](createViewText)
	deleteRangesSQL = statement.Parse[*scanStatement](deleteRangesText, fragments)
	deleteRowsSQL   = statement.Parse[*statement.Relation](`DELETE FROM {{.Name}} WHERE ctid = ANY ($1::tid[])`)
	expireSlicesSQL = statement.Expand(expireSlicesText, fragments)
	findSlicesSQL   = statement.Expand(findSlicesText, fragments)
	listSlicesSQL   = statement.Expand(listSlicesText, fragments)
	readRowsSQL     = statement.Parse[*statement.Relation](readRowsText)
	scanSQL         = statement.Parse[*scanStatement](scanText, fragments)
	updateRowsSQL   = statement.Parse[*statement.Relation](updateRowsText)
)
