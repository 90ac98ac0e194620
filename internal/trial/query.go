package trial

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"

	"pgweir/internal/engine"
	"pgweir/internal/format/decode"
	"pgweir/internal/replication/tail"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
	"pgweir/pgstate"
)

// QueryOptions say what to query.
type QueryOptions struct {
	Paths    []string // the files that declare the tables
	Query    string
	Plan     plan.Options // its Postgres, if any, holds the lookup tables and the throwaway database
	UntilEnd bool
	Print    tail.Printer
	Log      *slog.Logger
}

// Query runs a SELECT on its real sources, and prints its rows as they appear and change, until
// the sources end or ctx does. It runs none of the files' INSERTs and joins no consumer group,
// and its state is in a throwaway database.
func Query(ctx context.Context, options QueryOptions) (totals engine.Totals, err error) {
	planning := options.Plan
	planning.Name = "query"
	planning.Selects = plan.ShowLastSelect
	planning.Last = &syntax.File{Name: "query", Text: []byte(options.Query)}
	job, err := plan.Load(options.Paths, planning)
	if err != nil {
		return totals, err
	}
	if err := cmp.Or(refuseCDC(job), pgstate.CheckLimits(job)); err != nil {
		return totals, err
	}
	shown := job.Sinks[0].Topic
	shown.Options = map[string]string{"format": decode.Debezium, decode.Debezium + ".encode.decimal-as-plain-number": "true"}
	shown.Console.Out = changePrinter(options.Print)

	scratch, drop, err := openScratch(ctx, job, Options{Plan: options.Plan, Log: options.Log})
	if err != nil {
		return totals, err
	}
	defer func() { err = errors.Join(err, drop()) }()
	job.Postgres = scratch.URL
	engine.LimitMemory(job)
	running, err := engine.New(job, engine.Options{UntilEnd: options.UntilEnd, Alone: true, Log: options.Log})
	if err != nil {
		return totals, err
	}
	totals, err = running.Run(ctx)
	if err != nil {
		return totals, err
	}
	// The dead letters go with the database, so this is the one chance to see why there are any.
	const listed = 5
	aside, err := scratch.SetAside(context.WithoutCancel(ctx), listed)
	if totals.Rejected+totals.Late == 0 {
		return totals, nil
	}
	for _, record := range aside {
		options.Log.Warn("a record was not counted", "topic", record.Topic, "offset", record.Offset, "reason", record.Reason)
	}
	return totals, err
}

// refuseCDC refuses a table whose replication slot would outlive a query that is killed.
func refuseCDC(job *plan.Job) error {
	for _, table := range job.Sources {
		if table.CDC != nil {
			return fmt.Errorf("query doesn't read the postgres-cdc table %s, since a replication slot could be left behind; "+
				"use pgweir run with a 'print' table, and pgweir reset afterwards", table.Name)
		}
	}
	return nil
}

// changePrinter takes lines of Debezium's events, and prints them as pgweir tail prints changes.
type changePrinter tail.Printer

func (print changePrinter) Write(events []byte) (int, error) {
	var lines []byte
	for line := range bytes.Lines(events) {
		var event struct {
			Before, After json.RawMessage
			Op            string
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return 0, fmt.Errorf("read a result row: %w", err)
		}
		if event.Op == "d" {
			lines = fmt.Appendf(lines, `{"change":"deleted","table":"query","row":%s}`+"\n", event.Before)
		} else {
			lines = fmt.Appendf(lines, `{"change":"published","table":"query","row":%s}`+"\n", event.After)
		}
	}
	if lines == nil {
		return 0, nil
	}
	return len(events), print(lines)
}
