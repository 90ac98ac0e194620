package deadletter

import (
	_ "embed"

	"pgweir/pgstate/statement"
)

// The files in sql/.
var (
	//go:embed sql/fragments.sql
	fragments string
	// NextTry defines the fragment "next try": when to try again what has waited since some time.
	//
	//go:embed sql/next_try.sql
	NextTry string
	//go:embed sql/claim_letters.sql
	claimLettersText string
	//go:embed sql/delete_letters.sql
	deleteLettersSQL string
	//go:embed sql/read_letters.sql
	readLettersText string
)

// Statements that are made from templates.
var (
	claimLettersSQL = statement.Expand(claimLettersText, fragments, NextTry)
	readLettersSQL  = statement.Expand(readLettersText, fragments)
)
