package trial

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgweir/internal/format/decode"
	"pgweir/internal/suggest"
	"pgweir/pgstate/status"
	"pgweir/pgstate/trend"
)

// maxListed is how many rejected records, late records and refused rows are listed.
const maxListed = 100

// explain adds to the notes everything that the rows don't show.
func (r *Result) explain(ctx context.Context, scratch *status.Scratch, inputs map[string]*input) error {
	for _, topic := range slices.Sorted(maps.Keys(inputs)) {
		r.Notes = append(r.Notes, inputs[topic].notes...)
	}
	aside, err := scratch.SetAside(ctx, maxListed)
	if err != nil {
		return err
	}
	for _, record := range aside {
		in := inputs[record.Topic]
		outcome := "rejected"
		if record.Late {
			outcome = "late"
		}
		if in != nil && record.Offset < int64(len(in.lineNumbers)) {
			r.note("%s:%d: %s: %s", in.path, in.lineNumbers[record.Offset], outcome, record.Reason)
		} else {
			r.note("%s, row %d: %s: %s", record.Topic, record.Offset+1, outcome, record.Reason)
		}
	}
	refusals, err := scratch.Refusals(ctx, maxListed)
	if err != nil {
		return err
	}
	for _, refusal := range refusals {
		r.note("refused a row of %s", refusal)
	}
	if max(r.Totals.Rejected, r.Totals.Late, r.Totals.Refused) > maxListed {
		r.note("only the first %d of each kind are listed", maxListed)
	}
	jobs, err := scratch.Status(ctx, r.Job.Name)
	if err != nil {
		return err
	}
	if slices.Contains(jobs[0].Warnings, trend.WrongUnit) {
		r.note("%s", trend.WrongUnit)
	}
	if r.Totals.Rejected > 0 && r.Totals.Counted+r.Totals.Filtered+r.Totals.Late == 0 {
		r.Failure = errors.New("every record was rejected")
	}
	unfilled, err := scratch.NullColumns(ctx)
	for _, table := range kafkaTables(r.Job) {
		if i := slices.IndexFunc(unfilled, func(n status.NullColumns) bool { return n.Source == table.Name }); i >= 0 {
			r.explainNulls(inputs[table.Topics[0]], table.Name, table.Schema.Columns, unfilled[i].Columns)
		}
	}
	if r.Failure != nil {
		for _, topic := range slices.Sorted(maps.Keys(inputs)) {
			r.explainLayout(inputs[topic])
		}
	}
	return err
}

func (r *Result) explainNulls(in *input, table string, read []decode.Column, unfilled []string) {
	if in.path == "" {
		r.note("table %s has no file, so it is empty; give it one with --input %[1]s=FILE", table)
		return
	}
	if len(in.lineNumbers) == 0 {
		r.note("%s has no rows", in.path)
		return
	}
	var physical, absent int
	for _, column := range read {
		if column.Metadata != "" {
			continue
		}
		physical++
		if !slices.Contains(unfilled, column.Name) {
			continue
		}
		if slices.ContainsFunc(in.fields, func(field string) bool { return strings.EqualFold(field, column.Name) }) {
			r.note("%s: column %s is NULL in every row", in.path, column.Name)
		} else {
			absent++
			r.note("%s: no row has a value for column %s, so it is NULL%s", in.path, column.Name, suggest.Hint(column.Name, in.fields))
		}
	}
	if absent > 0 && len(in.fields) > 0 {
		r.note("%s: its first row has the fields %.400s", in.path, strings.Join(in.fields, ", "))
	}
	// Where no message is a JSON object, the rejections say more than missing columns do.
	byName := in.fields != nil || !in.asLines && r.Failure == nil
	if physical > 0 && absent == physical && byName {
		r.Failure = errors.New("the file has none of the columns that the job reads; a CSV file needs a header row that names them")
	}
}

// explainLayout names the other way to read a file of which the job made nothing.
func (r *Result) explainLayout(in *input) {
	switch {
	case in.asLines:
		r.note("%s: each line was one message; --lines=false reads the file as CSV with a header, or as JSON", in.path)
	case in.path != "" && in.takesText:
		r.note("%s: its rows were taken by column name; --lines gives each line to the table's own format", in.path)
	}
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
