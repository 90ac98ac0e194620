package db

import (
	"cmp"
	"context"
	"slices"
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

// Pipeline runs statements in one round trip, after those that wait if they have no
// parameters. It gives each row of the last one's result to each.
func (tx *Tx) Pipeline(each func([][]byte), statements ...Request) error {
	if !slices.ContainsFunc(tx.queued, func(q *pgx.QueuedQuery) bool { return len(q.Arguments) > 0 }) {
		for _, waiting := range slices.Backward(tx.queued) {
			statements = slices.Insert(statements, 0, Request{SQL: waiting.SQL})
		}
		tx.queued = nil
	}
	binary := []int16{pgx.BinaryFormatCode}
	return tx.Call(func(ctx context.Context) error {
		if only := statements[0]; len(statements) == 1 && tx.prepared[only.SQL] != nil {
			return drain(tx.Pgx.PgConn().ExecPrepared(ctx, tx.prepared[only.SQL].Name, only.Parameters, binary, binary), each)
		} else if len(statements) == 1 {
			return drain(tx.Pgx.PgConn().ExecParams(ctx, only.SQL, only.Parameters, nil, binary, binary), each)
		}
		pipeline := tx.Pgx.PgConn().StartPipeline(ctx)
		for _, next := range statements {
			if kept := tx.prepared[next.SQL]; kept != nil {
				pipeline.SendQueryPrepared(kept.Name, next.Parameters, binary, binary)
			} else {
				pipeline.SendQueryParams(next.SQL, next.Parameters, nil, binary, binary)
			}
		}
		err := pipeline.Sync()
		for i := 0; i < len(statements) && err == nil; i++ {
			result, failure := pipeline.GetResults()
			if reader, ok := result.(*pgconn.ResultReader); ok && i == len(statements)-1 {
				failure = drain(reader, each)
			} else if ok {
				failure = drain(reader, nil)
			}
			err = failure
		}
		return cmp.Or(err, pipeline.Close())
	})
}

// ReadAlone is bulk for a query outside any transaction, with our time limits in place of
// the role's. They are set in the query's implicit transaction, so a pooler keeps none.
func (tx *Tx) ReadAlone(sql string, types []pgwire.Type, tuples []pgwire.Tuple, each func([][]byte)) error {
	limits := Request{timeLimitsSQL, [][]byte{[]byte(tx.serverTimeout())}}
	return tx.Pipeline(each, limits, Request{sql, pgwire.Arrays(types, tuples)})
}

// serverTimeout is the server's limit for a statement, in milliseconds: just past our own.
func (tx *Tx) serverTimeout() string {
	return strconv.FormatInt((tx.Timeout + time.Second).Milliseconds(), 10)
}

func drain(result *pgconn.ResultReader, each func([][]byte)) error {
	for each != nil && result.NextRow() {
		each(result.Values())
	}
	_, err := result.Close()
	return err
}

// Fetch reads a cursor to its end and closes it, with a pause after each page in
// which other statements may run.
func (tx *Tx) Fetch(cursor string, each func([][]byte), pause func() error) error {
	for rows := budget.ChunkRows; rows == budget.ChunkRows; {
		rows = 0
		err := tx.Bulk("FETCH "+strconv.Itoa(budget.ChunkRows)+" FROM "+cursor, nil, nil, func(fields [][]byte) {
			rows++
			each(fields)
		})
		if err == nil {
			err = pause()
		}
		if err != nil {
			return err
		}
	}
	return tx.Script("CLOSE " + cursor)
}

// CopyRows appends tuples to a table.
func (tx *Tx) CopyRows(table *statement.Relation, tuples []pgwire.Tuple) error {
	if len(tuples) == 0 {
		return nil
	}
	next := func() (tuple pgwire.Tuple, _ error) {
		if len(tuples) > 0 {
			tuple = tuples[0]
			tuples = tuples[1:]
		}
		return tuple, nil
	}
	return tx.Call(func(ctx context.Context) error {
		_, err := tx.Pgx.PgConn().CopyFrom(ctx, pgwire.CopyStream(len(table.Columns), next), table.SQL(copyRowsSQL))
		return err
	})
}
