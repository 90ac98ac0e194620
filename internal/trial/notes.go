package trial

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgweir/internal/decode"
	"pgweir/internal/suggest"
	"pgweir/pgstate"
)

// maxListed is how many rejected records, late records and refused rows are listed.
const maxListed = 100

// explain adds to the notes everything that the rows don't show.
func (r *Result) explain(ctx context.Context, scratch *pgstate.Scratch, inputs map[string]*input) error {
	for _, topic := range slices.Sorted(maps.Keys(inputs)) {
		r.Notes = append(r.Notes, inputs[topic].notes...)
	}
	aside, err := scratch.SetAside(ctx, maxListed)
	if err != nil {
		return err
	}
	for _, record := range aside {
		in, outcome := inputs[record.Topic], "rejected"
		if record.Late {
			outcome = "late"
		}
		r.note("%s:%d: %s: %s", in.path, in.lines[record.Offset], outcome, record.Reason)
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
	status, err := scratch.Status(ctx, r.Job.Name)
	if err != nil {
		return err
	}
	if slices.Contains(status[0].Warnings, pgstate.WrongUnit) {
		r.note("%s", pgstate.WrongUnit)
	}
	unfilled, err := scratch.NullColumns(ctx)
	for _, table := range r.Job.Sources {
		if i := slices.IndexFunc(unfilled, func(n pgstate.NullColumns) bool { return n.Source == table.Name }); i >= 0 {
			r.explainNulls(inputs[table.Topics[0]], table.Name, table.Schema.Columns, unfilled[i].Columns)
		}
	}
	return err
}

func (r *Result) explainNulls(in *input, table string, read []decode.Column, unfilled []string) {
	if in.path == "" {
		r.note("table %s has no file, so it is empty; give it one with --input %[1]s=FILE", table)
		return
	}
	if len(in.lines) == 0 {
		r.note("%s has no rows", in.path)
		return
	}
	var physical, absent int
	for _, column := range read {
		if column.Metadata != "" {
			continue
		}
		if physical++; !slices.Contains(unfilled, column.Name) {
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
	r.Unread = r.Unread || physical > 0 && absent == physical
}

func (r *Result) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
