package db

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"pgweir/internal/budget"
	"pgweir/internal/pgwire"
	"pgweir/pgstate/statement"
)

// Bulk runs a statement whose parameters are the tuples' columns, as arrays. It
// gives each row of the result to each as binary fields, which last for the call.
func (tx *Tx) Bulk(sql string, types []pgwire.Type, tuples []pgwire.Tuple, each func([][]byte)) error {
	return tx.Pipeline(each, Request{sql, pgwire.Arrays(types, tuples)})
}

// Request is some SQL with its parameters, in binary.
type Request struct {
	SQL        string
	Parameters [][]byte
}

// Pipeline runs statements in one round trip. It gives each row of the last one's result to each.
func (tx *Tx) Pipeline(each func([][]byte), requests ...Request) error {
	requests = append(tx.takeRequests(), requests...)
	return tx.Call(func(ctx context.Context) error {
		if len(requests) == 1 {
			return tx.runOne(ctx, requests[0], each)
		}
		return tx.runMany(ctx, requests, each)
	})
}

// allBinary gives the format of all parameters, or of all result columns.
var allBinary = []int16{pgx.BinaryFormatCode}

func (tx *Tx) runOne(ctx context.Context, request Request, each func([][]byte)) error {
	server := tx.Pgx.PgConn()
	if prepared := tx.prepared[request.SQL]; prepared != nil {
		return drain(server.ExecPrepared(ctx, prepared.Name, request.Parameters, allBinary, allBinary), each)
	}
	return drain(server.ExecParams(ctx, request.SQL, request.Parameters, nil, allBinary, allBinary), each)
}

func (tx *Tx) runMany(ctx context.Context, requests []Request, each func([][]byte)) error {
	pipeline := tx.Pgx.PgConn().StartPipeline(ctx)
	for _, request := range requests {
		if prepared := tx.prepared[request.SQL]; prepared != nil {
			pipeline.SendQueryPrepared(prepared.Name, request.Parameters, allBinary, allBinary)
		} else {
			pipeline.SendQueryParams(request.SQL, request.Parameters, nil, allBinary, allBinary)
		}
	}
	err := readResults(pipeline, len(requests), each)
	return cmp.Or(err, pipeline.Close())
}

// readResults sends a pipeline's requests and reads their results. It gives the rows of the last to each.
func readResults(pipeline *pgconn.Pipeline, requests int, each func([][]byte)) error {
	if err := pipeline.Sync(); err != nil {
		return err
	}
	for i := range requests {
		result, err := pipeline.GetResults()
		if err != nil {
			return err
		}
		reader, ok := result.(*pgconn.ResultReader)
		if !ok {
			continue
		}
		var take func([][]byte)
		if i == requests-1 {
			take = each
		}
		if err := drain(reader, take); err != nil {
			return err
		}
	}
	return nil
}

// ReadAlone is Bulk for a query outside any transaction, with our time limits in place of
// the role's. They are set in the query's implicit transaction, so a pooler keeps none.
func (tx *Tx) ReadAlone(sql string, types []pgwire.Type, tuples []pgwire.Tuple, each func([][]byte)) error {
	limits := Request{timeLimitsSQL, [][]byte{[]byte(tx.serverTimeout())}}
	return tx.Pipeline(each, limits, Request{sql, pgwire.Arrays(types, tuples)})
}

// serverTimeout is the server's limit for a statement, in milliseconds: just past our own.
func (tx *Tx) serverTimeout() string {
	return strconv.FormatInt((tx.Timeout + time.Second).Milliseconds(), 10)
}

// drain reads a result to its end, and gives its rows to each unless that is nil.
func drain(result *pgconn.ResultReader, each func([][]byte)) error {
	for each != nil && result.NextRow() {
		each(result.Values())
	}
	_, err := result.Close()
	return err
}

// Fetch reads an SQL cursor to its end and closes it, with a pause after each page in
// which other statements may run.
func (tx *Tx) Fetch(cursorName string, each func([][]byte), pause func() error) error {
	fetch := "FETCH " + strconv.Itoa(budget.ChunkRows) + " FROM " + cursorName
	for {
		rows := 0
		err := tx.Bulk(fetch, nil, nil, func(fields [][]byte) {
			rows++
			each(fields)
		})
		if err != nil {
			return err
		}
		if err := pause(); err != nil {
			return err
		}
		if rows < budget.ChunkRows {
			return tx.Script("CLOSE " + cursorName)
		}
	}
}

// CopyRows appends tuples to a table.
func (tx *Tx) CopyRows(table *statement.Relation, tuples []pgwire.Tuple) error {
	if len(tuples) == 0 {
		return nil
	}
	script := tx.takeScript() + table.SQL(copyRowsSQL)
	return tx.Call(func(ctx context.Context) error { return tx.runCopy(ctx, script, len(table.Columns), tuples) })
}

// copyInBackground starts CopyRows, behind the waiting statements. It calls release when it has
// finished with the tuples.
func (tx *Tx) copyInBackground(table *statement.Relation, tuples []pgwire.Tuple, release func()) error {
	script := tx.takeScript() + table.SQL(copyRowsSQL)
	requests := tx.takeRequests()
	if err := tx.sendQueued(); err != nil {
		return err
	}
	return tx.startInBackground(func(ctx context.Context) error {
		defer release()
		if len(requests) > 0 {
			if err := tx.runMany(ctx, requests, nil); err != nil {
				return err
			}
		}
		return tx.runCopy(ctx, script, len(table.Columns), tuples)
	})
}

// runCopy runs a script that ends in a COPY of some tuples.
func (tx *Tx) runCopy(ctx context.Context, script string, columns int, tuples []pgwire.Tuple) error {
	next := func() (tuple pgwire.Tuple, _ error) {
		if len(tuples) > 0 {
			tuple = tuples[0]
			tuples = tuples[1:]
		}
		return tuple, nil
	}
	_, err := tx.Pgx.PgConn().CopyFrom(ctx, pgwire.CopyStream(columns, next), script)
	return err
}
