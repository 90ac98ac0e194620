package sink

import (
	"bytes"
	"slices"

	"pgweir/internal/dataflow"
	"pgweir/internal/ingest"
	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// weightedOutlet is the way from a weighted stage into a sink. The stage says which very row it
// takes back, so a ledger is needed only where rows compete for a key, or a trigger rewrites them.
type weightedOutlet struct {
	publisher *Publisher
	sink      *Sink
	ledger    *ledgerOutlet // nil if the rows go straight to the sink
	encode    ingest.Encoder

	rows  []weightedRow
	store pgwire.Store
	tuple pgwire.Tuple
}

// weightedRow is a change of a sink. Its origin's Hash is set only once it is needed.
type weightedRow struct {
	entry
	weight int64 // 0 asks for another try of what is stored as refused
}

// NewWeightedOutlet returns the way from a flow of the stage, which is weighted, into a sink.
func (p *Publisher) NewWeightedOutlet(declared *plan.Sink) dataflow.WeightedOutlet {
	sink := p.sinks.sinks[declared]
	out := &weightedOutlet{publisher: p, sink: sink, encode: sink.NewEncoder()}
	if sink.ledger != nil && (len(sink.key) > 0 || sink.rewritesRows() && !p.stage.Appends) {
		out.ledger = sink.ledger.newOutlet(nil)
		out.ledger.keepsCopies = true
	}
	return out
}

func (w *weightedOutlet) Add(env *expr.Env, origin operator.Origin, weight int64, row []value.Value) (err error) {
	w.tuple, err = w.encode(w.publisher.sinks.Current.Context, env, w.tuple[:0], row, false)
	if err == nil && w.ledger != nil {
		err = w.ledger.checkKeyLength(w.tuple)
	}
	switch {
	case blocked(err):
		return err
	case err != nil:
		w.publisher.RefuseRow(w.sink.declared.Columns, row, weight, err.Error())
	default:
		w.queue(origin, weight)
	}
	return nil
}

// queue adds the encoded row to those that wait, unless it only undoes the last of them.
func (w *weightedOutlet) queue(origin operator.Origin, weight int64) {
	if last := len(w.rows) - 1; last >= 0 && w.rows[last].weight < 0 && weight > 0 {
		if earlier := &w.rows[last]; earlier.Span == origin.Span && bytes.Equal(earlier.tuple, w.tuple) {
			w.rows = w.rows[:last]
			return
		}
		origin.Replaces = true
	}
	w.rows = append(w.rows, weightedRow{entry{origin, w.store.Keep(w.tuple)}, weight})
}

func (w *weightedOutlet) Retry(origins []operator.Origin) error {
	for _, origin := range origins {
		if !isUncomputable(origin) {
			w.rows = append(w.rows, weightedRow{entry: entry{Origin: origin}})
		}
	}
	return w.Flush()
}

func (w *weightedOutlet) Full() bool { return outletIsFull(len(w.rows), w.store.Bytes) }

func (w *weightedOutlet) Flush() (err error) {
	commit := w.publisher.sinks.Current
	switch {
	case len(w.rows) == 0:
	case len(w.sink.key) == 0:
		err = w.writeByValue(commit)
	case w.ledger != nil:
		err = w.writeWinners(commit)
	default:
		err = w.writeByKey(commit)
	}
	w.rows = w.rows[:0]
	w.store.Release()
	return err
}

func (w *weightedOutlet) Forget(ends []windows.Span, limit int) error {
	if w.ledger == nil {
		return nil
	}
	return w.ledger.forget(w.publisher, ends, limit)
}

// identify completes a row's origin. A ledger knows a row by its time and all its values.
// Without one, a refusal is of a key or, if there is none, of the values.
func (w *weightedOutlet) identify(row *weightedRow) {
	if row.tuple == nil {
		return // a retry has its origin
	}
	identity := row.tuple
	if w.ledger == nil {
		row.Span = allTime
		if len(w.sink.key) > 0 {
			w.tuple = row.tuple.Pick(w.tuple[:0], w.sink.key)
			identity = w.tuple
		}
	}
	row.Hash = operator.RowHash(identity)
}

// origins identifies the queued rows, and returns their origins.
func (w *weightedOutlet) origins() []operator.Origin {
	origins := make([]operator.Origin, len(w.rows))
	for i := range w.rows {
		w.identify(&w.rows[i])
		origins[i] = w.rows[i].Origin
	}
	return origins
}

// takeRefused takes the stored refusals of the queued rows, and returns what they still have to do.
func (w *weightedOutlet) takeRefused() ([]weightedRow, error) {
	if !w.publisher.HasRefusals {
		return nil, nil
	}
	return w.publisher.takeRefusals(w.origins(), &w.store)
}

// sumWeights returns each different row once, with the sum of its weights, in the order of
// their first appearance. The rows must have been identified.
func sumWeights(rows []weightedRow) []weightedRow {
	places := make(map[originKey]int, len(rows))
	var sums []weightedRow
	for _, row := range rows {
		place, known := places[originKeyOf(row.Origin)]
		if known && (row.tuple == nil || sums[place].tuple == nil || bytes.Equal(row.tuple, sums[place].tuple)) {
			sums[place].weight += row.weight
			if row.tuple != nil {
				sums[place].tuple = row.tuple
			}
			continue
		}
		places[originKeyOf(row.Origin)] = len(sums)
		sums = append(sums, row)
	}
	return sums
}

// onlyAdds reports whether no queued row is taken back or tried again.
func (w *weightedOutlet) onlyAdds() bool {
	return !slices.ContainsFunc(w.rows, func(row weightedRow) bool { return row.weight <= 0 })
}
