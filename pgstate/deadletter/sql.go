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
	//go:embed sql/count_left.sql
	countLeftText string
	//go:embed sql/last_id.sql
	lastIDText string
	//go:embed sql/list.sql
	listText string
	//go:embed sql/purge.sql
	purgeText string
	//go:embed sql/read_health.sql
	readHealthSQL string
	//go:embed sql/read_letters.sql
	readLettersText string
	//go:embed sql/reserve_ids.sql
	reserveIDsSQL string
	//go:embed sql/summarize.sql
	summarizeText string
	//go:embed sql/take_letters.sql
	takeLettersSQL string
	//go:embed sql/write_health.sql
	writeHealthSQL string
)

// Statements that are made from templates.
var (
	claimLettersSQL = statement.Expand(claimLettersText, fragments, NextTry)
	readLettersSQL  = statement.Expand(readLettersText, fragments)

	countLeftTemplate = statement.Parse[Filter](countLeftText)
	lastIDTemplate    = statement.Parse[Filter](lastIDText)
	listTemplate      = statement.Parse[Filter](listText, fragments)
	purgeTemplate     = statement.Parse[Filter](purgeText, fragments)
	summarizeTemplate = statement.Parse[Filter](summarizeText, fragments)
)
