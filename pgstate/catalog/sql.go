package catalog

import (
	_ "embed"

	"pgweir/pgstate/statement"
)

// The files in sql/.
var (
	//go:embed sql/fragments.sql
	fragments string
	//go:embed sql/create_table.sql
	createTableText string
	//go:embed sql/created_without_identity.sql
	createdWithoutIdentityText string
	//go:embed sql/find_table.sql
	findTableSQL string
	//go:embed sql/published_without_identity.sql
	publishedWithoutIdentityText string
	//go:embed sql/read_columns.sql
	readColumnsSQL string
	//go:embed sql/read_keys.sql
	readKeysSQL string
	//go:embed sql/reshape.sql
	reshapeText string
)

// Statements that are made from templates.
var (
	CreateTableSQL              = statement.Parse[*statement.Relation](createTableText)
	createdWithoutIdentitySQL   = statement.Expand(createdWithoutIdentityText, fragments)
	publishedWithoutIdentitySQL = statement.Expand(publishedWithoutIdentityText, fragments)
	ReshapeSQL                  = statement.Parse[Reshape](reshapeText)
)
