package sink

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/result"
	"pgweir/windows"
)

// The refusals of a weighted stage are counted. A row that can't be computed fails in the same
// way when it is taken back, which brings its count to 0. A row that the sink refuses is stored
// with its refusal, since the stage can't make it again.

var allTime = windows.Span{Start: windows.MinTime, End: windows.MaxTime}

// isUncomputable reports whether a refusal is of a row that never reached the sink. Those have
// negative hashes.
func isUncomputable(origin operator.Origin) bool { return origin.Hash < 0 }

// Count implements dataflow.Refusals.
func (p *Publisher) Count(refused operator.Refusal) {
	refused.Hash = ^refused.Hash
	p.addCounted(refusal{Origin: refused.Origin, reason: refused.Reason, copies: refused.Weight})
}

// RefuseRow implements dataflow.Refusals.
func (p *Publisher) RefuseRow(columns []value.Field, row []value.Value, weight int64, reason string) {
	hash := operator.RowHash(groups.NewExactCodec(columns).Append(nil, row))
	origin := operator.Origin{Stage: p.stage.Number, Span: allTime, Hash: ^hash}
	p.addCounted(refusal{Origin: origin, reason: reason, label: spellRow(columns, row), copies: weight})
}

// spellRow spells some named values for people.
func spellRow(columns []value.Field, row []value.Value) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = column.Name + "=" + string(value.AppendJSON(nil, column.Type, row[i]))
	}
	return strings.Join(parts, ", ")
}

// refusalOf returns the refusal of adding a row to the sink, or with copies of -1 of deleting it.
func (w *weightedOutlet) refusalOf(row weightedRow, copies int64, found result.Fault) refusal {
	w.identify(&row)
	r := refusal{Origin: row.Origin, reason: found.Reason, waits: found.MayPass(), copies: copies, tuple: slices.Clone(row.tuple)}
	if copies < 0 {
		r.reason = undeletableRow(row.Origin, found).reason
	}
	if w.sink.table != nil {
		r.label = string(w.sink.appendRow(nil, row.tuple))
	}
	return r
}

func (p *Publisher) addCounted(r refusal) { p.counted = append(p.counted, r) }

// countRefusals adds to the counts of some refusals, and drops those that come to 0.
func (p *Publisher) countRefusals(refused []refusal) error {
	if len(refused) == 0 {
		return nil
	}
	commit := p.sinks.Current
	var (
		origins       []operator.Origin
		keys, reasons []string
		waits         []bool
		copies        []int64
		tuples        [][]byte
	)
	for _, r := range refused {
		origins = append(origins, r.Origin)
		keys = append(keys, db.Shorten(r.label, maxKeyText))
		reasons = append(reasons, db.Shorten(r.reason, db.MaxReason))
		waits = append(waits, r.waits)
		copies = append(copies, r.copies)
		tuples = append(tuples, r.tuple)
		if r.copies > 0 || r.tuple != nil {
			commit.Outcome.Refused++
			commit.Outcome.RefusalReason = reasons[len(reasons)-1]
		}
	}
	p.HasRefusals = true
	job, columns := p.sinks.job.Name, arraysOf(origins)
	var writes pgx.Batch
	writes.Queue(countRefusalsSQL, job, columns.stages, columns.starts, columns.ends, columns.hashes, keys, reasons, waits, copies, tuples)
	writes.Queue(dropSettledRefusalsSQL, job, columns.stages, columns.starts, columns.ends, columns.hashes)
	return commit.Send(&writes)
}

// takeRefusals deletes the refusals of some origins, and returns the changes that they stood for.
func (p *Publisher) takeRefusals(origins []operator.Origin, store *pgwire.Store) (rows []weightedRow, err error) {
	var (
		row       = weightedRow{entry: entry{Origin: operator.Origin{Stage: p.stage.Number}}}
		tuple     []byte
		undeleted bool
	)
	columns := arraysOf(origins)
	err = p.sinks.Current.Query(takeRefusalsSQL, []any{p.sinks.job.Name, columns.stages, columns.starts, columns.ends, columns.hashes},
		[]any{(*db.WallTime)(&row.Start), (*db.WallTime)(&row.End), &row.Hash, &row.weight, &tuple, &undeleted}, func() {
			row.tuple = nil
			if tuple != nil {
				row.tuple = store.Keep(tuple)
			}
			if undeleted {
				row.weight = -1
			}
			rows = append(rows, row)
		})
	return rows, err
}
