package forget

import (
	"encoding/json"
	"errors"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"pgweir/internal/format/decode"
	"pgweir/internal/pgwire"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/statement"
)

// eraseLetters deletes the set-aside records that hold the key.
func (e *eraser) eraseLetters() error {
	isMentioned := e.mentionFinder(e.key.Columns)
	for _, table := range e.job.Sources {
		if table.Kafka != nil && e.trail.sources[table] {
			e.miss("the records in Kafka topic %s", strings.Join(table.Topics, ", "))
		} else if e.trail.sources[table] {
			e.miss("the source table %s itself", table.Name)
		}
		decodes := e.recordMatcher(table)
		for _, letters := range []string{"dead_letters", "late_events"} {
			var unreadable int
			where := "job = " + statement.Literal(e.job.Name) + " AND source = " + statement.Literal(table.Name)
			rows, err := e.eraseWhere("pgweir."+letters, "key, payload", where, func(fields [][]byte) bool {
				holds, readable := decodes(&source.Record{Key: fields[0], Value: fields[1]})
				holds = holds || slices.ContainsFunc(fields, isMentioned)
				if !holds && !readable && e.trail.sources[table] {
					unreadable++
				}
				return holds
			})
			if err != nil {
				return err
			}
			e.count("pgweir."+letters, rows)
			if unreadable > 0 {
				e.miss("%d records in pgweir.%s that can't be decoded, and may hold it in some other form", unreadable, letters)
			}
		}
	}
	return edit.CountRejected(e.tx, e.job.Name)
}

// recordMatcher returns a function that decodes a source's record, and tells whether it holds the key.
func (e *eraser) recordMatcher(table *plan.Source) func(*source.Record) (holds, readable bool) {
	schema := table.Schema
	schema.Columns = nil
	for _, field := range schema.Physical {
		if e.key.hasName(field.Name) {
			schema.Columns = append(schema.Columns, decode.Column{Field: field})
		}
	}
	if len(schema.Columns) == 0 || table.Format == nil {
		return func(*source.Record) (bool, bool) { return false, true }
	}
	rows := decode.Rows{Width: len(schema.Columns), Arena: &value.Arena{}}
	read := e.newDecoder(table, schema, &rows)
	return func(record *source.Record) (holds, readable bool) {
		rows.Reset()
		rows.Arena.Reset()
		if read(record) != nil {
			return false, false
		}
		for i, v := range rows.Values {
			holds = holds || e.isValue(schema.Columns[i%rows.Width].Type, v)
		}
		return holds, true
	}
}

func (e *eraser) newDecoder(table *plan.Source, schema decode.Schema, rows *decode.Rows) func(*source.Record) error {
	quiet := slog.New(slog.DiscardHandler)
	var decodeRecord func(*source.Record) error
	if table.Retracts {
		decoder := table.Format.NewChangeDecoder(schema, quiet)
		decoder.WantsBefore = true
		decodeRecord = func(record *source.Record) error {
			return decoder.Decode(e.tx.Context, record, source.Partition{}, rows, &decode.Change{})
		}
	} else {
		decoder := table.Format.NewDecoder(schema, quiet)
		decodeRecord = func(record *source.Record) error {
			return decoder.Decode(e.tx.Context, record, source.Partition{}, rows)
		}
	}
	// Any other error is one that the next record would meet too, as with a registry's login.
	var failure error
	return func(record *source.Record) error {
		if failure != nil {
			return failure
		}
		err := decodeRecord(record)
		if _, isMalformed := errors.AsType[*decode.Malformed](err); !isMalformed {
			failure = err
		}
		return err
	}
}

// eraseRefusals deletes the refused rows whose text names the key.
func (e *eraser) eraseRefusals() error {
	names := slices.Clone(e.key.Columns)
	for _, own := range e.trail.stages {
		names = append(names, own...)
	}
	for _, own := range e.trail.sinks {
		names = append(names, own...)
	}
	isMentioned := e.mentionFinder(names)
	rows, err := e.eraseWhere("pgweir.refused_rows", "key", "job = "+statement.Literal(e.job.Name), func(fields [][]byte) bool { return isMentioned(fields[0]) })
	e.count("pgweir.refused_rows", rows)
	return err
}

// mentionFinder returns a function that tells whether some text gives the key to one of the names:
// as a field of JSON, which needn't be well formed, or as name=value.
func (e *eraser) mentionFinder(names []string) func(text []byte) bool {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	anyName := "(?i:" + strings.Join(quoted, "|") + ")"
	mention := regexp.MustCompile(`(?:"` + anyName + `"\s*:\s*|(?:^|, )` + anyName + `=)("(?:[^"\\]|\\.)*"|[^\s,}\]"]+)`)
	return func(text []byte) bool {
		return slices.ContainsFunc(mention.FindAllSubmatch(text, -1), func(match [][]byte) bool {
			var unquoted string
			if json.Unmarshal(match[1], &unquoted) == nil && match[1][0] == '"' {
				return e.key.is([]byte(unquoted))
			}
			return e.key.is(match[1])
		})
	}
}

// eraseWhere deletes the rows of a table whose columns match, where that takes more than SQL.
func (e *eraser) eraseWhere(table, columns, where string, matches func(fields [][]byte) bool) (rows int64, err error) {
	if where != "" {
		where = " WHERE " + where
	}
	if err := e.tx.Script("DECLARE candidates NO SCROLL CURSOR FOR SELECT ctid, " + columns + " FROM " + table + where); err != nil {
		return 0, err
	}
	found := db.NewRowSet(pgwire.RowID)
	err = e.tx.Fetch("candidates", func(fields [][]byte) {
		if matches(fields[1:]) {
			found.Add(pgwire.RowID.Decode(fields[0]))
			rows++
		}
	}, func() error { return found.Run(e.tx, "DELETE FROM "+table+" WHERE ctid = ANY ($1::tid[])", nil) })
	return rows, err
}
