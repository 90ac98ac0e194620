// Package trouble has the remedy for each thing that can hold a job up. The page, pgweir status
// and the log all take their advice from here, so it reads the same in each.
//
// A problem is known by its text, because that is how it travels: one instance writes it to
// Postgres, and any other process reads it there.
package trouble

import (
	"errors"
	"fmt"
	"regexp"
)

// Trouble is something that is wrong, and what to do about it.
type Trouble struct {
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"` // "" if the problem's own words say what to do
}

// Problems that several packages speak of.
const (
	RecordsRejected = "records are being put in pgweir.dead_letters"
	RecordsLate     = "records are being put in pgweir.late_events"
	RowsRefused     = "rows are being put in pgweir.refused_rows"
	PostgresSlow    = "Postgres has not answered in time"
	RebuildStopped  = "a rebuild has begun, and no process is running it"
)

// ErrStarting is a job's health until its first commit.
var ErrStarting = errors.New("the job is starting")

// New returns a problem with its remedy.
func New(problem string) Trouble {
	for _, known := range remedies {
		if match := known.problem.FindStringSubmatchIndex(problem); match != nil {
			return Trouble{Problem: problem, Remedy: string(known.problem.ExpandString(nil, known.remedy, problem, match))}
		}
	}
	return Trouble{Problem: problem}
}

// WithRemedy adds to an error its remedy, if it has one, on a line of its own.
func WithRemedy(err error) error {
	if remedy := New(err.Error()).Remedy; remedy != "" {
		return fmt.Errorf("%w\n  remedy: %s", err, remedy)
	}
	return err
}

// LogArgs returns the attribute that adds a problem's remedy to a line of the log, if it has one.
func LogArgs(problem string) []any {
	if remedy := New(problem).Remedy; remedy != "" {
		return []any{"remedy", remedy}
	}
	return nil
}

type remedyFor struct {
	problem *regexp.Regexp
	remedy  string // in which ${1} stands for the problem's first group
}

func when(problem, remedy string) remedyFor { return remedyFor{regexp.MustCompile(problem), remedy} }

const goesOn = "; the job then goes on by itself"

// The first that matches is taken.
var remedies = []remedyFor{
	// Postgres.
	when(`Postgres (at \S+ can't be reached|has closed the connection)|SQLSTATE 57P0[123]`,
		"start Postgres, or mend the network to it"+goesOn),
	when(`waiting for a lock .*process (\d+) holds`,
		"end that session's transaction, or end the session with SELECT pg_terminate_backend(${1})"+goesOn),
	when(PostgresSlow+`|SQLSTATE (57014|55P03)|waiting for a lock|another session has locked`,
		"look in pg_stat_activity for a session that holds a lock, and check the server's load and the network to it"+goesOn),
	when(`no instance has spoken to Postgres`,
		"see whether the process is suspended or cut off from Postgres, or start another instance, which takes over"),
	when(`Postgres is read-only|SQLSTATE 25006`, "promote the standby, or turn default_transaction_read_only off"+goesOn),
	when(`SQLSTATE 53100`, "free some space on Postgres' disk"+goesOn),
	when(`SQLSTATE 53300`, "close some connections to Postgres, or raise its max_connections"+goesOn),
	when(`SQLSTATE 28`, "give the job's role its login back, or start the job again with the new one"),
	when(`not currently accepting connections`, "run ALTER DATABASE with ALLOW_CONNECTIONS true"+goesOn),
	when(`SQLSTATE 42501`, "grant the job's role that right"+goesOn),
	when(`SQLSTATE (42P01|42703)`, "put the table back as it was, or restart the job to have a missing one created"),
	when(`SQLSTATE 40P01`, "if this recurs, have other programs write the job's tables in shorter transactions"),

	// Kafka and the schema registry.
	when(`topic (\S+) does not exist yet`, "create the topic ${1}, or mend 'topic' in the job file"),
	when(`the Kafka broker at \S+ is unreachable|client has run out of available brokers`,
		"start the broker, or check 'properties.bootstrap.servers' and the address that the broker advertises"),
	when(`^sending to Kafka has to wait`, "once Kafka takes records for the topic, the rows that wait in Postgres' log are sent"),
	when(`schema registry`, "start the schema registry, or check its URL and login in the job file"),

	// The data.
	when(`NULL in every record|has stopped having any`,
		"spell the column as the messages spell the field, and run the job again; it says how to take the edit"),
	when(`nothing has counted among .* rejected|`+RecordsRejected,
		"mend what the reason names, in the job file, the result table or the producer, and run pgweir replay JOB.sql"),
	when(`nothing has counted among .* too late|`+RecordsLate,
		"raise pgweir.allowed-lateness or pgweir.state-retention, or shorten the producer's delay"),
	when(`can't be published; pgweir.refused_rows|`+RowsRefused, "mend the job file or the result table, and run pgweir replay JOB.sql"),
	when(`went from Kafka unread`, "raise the topic's retention.ms, so that it outlasts the job's longest stop"),
	when(RebuildStopped, "resume it with pgweir run JOB.sql --rebuild, or give it up with pgweir abandon"),
}
