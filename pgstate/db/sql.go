package db

import (
	_ "embed"

	"pgweir/pgstate/statement"
)

// Statements of one line.
const (
	liftLockTimeoutSQL = `SELECT set_config('lock_timeout', '0', true)`
	processIDSQL       = `SELECT pg_backend_pid()`
)

// The files in sql/.
var (
	//go:embed sql/fragments.sql
	fragments string
	//go:embed sql/commit_settings.sql
	commitSettingsText string
	//go:embed sql/evict_holder.sql
	evictHolderSQL string
	//go:embed sql/take_lock.sql
	takeLockSQL string
)

// Statements that are made from templates.
var (
	commitSettingsSQL = statement.Expand(commitSettingsText, fragments)
	copyRowsSQL       = statement.Parse[*statement.Relation](`COPY {{.Name}} ({{names .Columns}}) FROM STDIN (FORMAT binary)`)
	timeLimitsSQL     = statement.Expand(`SELECT {{template "set time limits"}}`, fragments)
)
