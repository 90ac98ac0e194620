package lookup

import (
	_ "embed"

	"pgweir/pgstate/statement"
)

// The files in sql/.
var (
	//go:embed sql/look_up.sql
	lookUpText string
)

// Statements that are made from templates.
var (
	lookUpSQL = statement.Parse[*statement.Relation](lookUpText)
)
