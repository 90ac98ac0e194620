package ingest

import (
	"fmt"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// stamp puts each row's event time in its last column.
func (r *reading) stamp() {
	limit := r.env.Now + r.Job.Settings.MaxClockSkew.Microseconds()
	if r.source.Time.Type.Kind == value.KindTimestamp {
		limit = value.ToWall(limit, r.env.Zone)
	}
	for _, i := range r.input.From {
		row, unit := r.rows.Row(int(i)), r.unitOf[i]
		t, err := r.timeOf(&r.env, row)
		switch {
		case r.source.Versions && r.rows.Weights[i] < 0:
			row[len(row)-1] = r.deletionTime(unit, t, err == nil && !t.IsNull() && t.Int() <= limit)
		case err != nil:
			r.reject(unit, fmt.Errorf("the event time can't be computed: %w", err))
		case t.IsNull():
			r.reject(unit, fmt.Errorf("%w: %s", operator.ErrNoTime, expr.ExplainNull(r.source.Time, &r.env, row)))
		case t.Int() > limit:
			r.reject(unit, fmt.Errorf("the event time is further ahead of the clock than pgweir.max-clock-skew allows: %s is %q",
				r.source.Time, value.AppendText(nil, r.source.Time.Type, t, r.env.Zone)))
		default:
			row[len(row)-1] = t
			r.units[unit].time = max(r.units[unit].time, t.Int())
		}
	}
}

// deletionTime returns when a deletion ends its key's version. An event time that comes from the
// deleted row's fields says when that version began, so the message's timestamp counts if it is
// later. A deletion doesn't move the watermark, since that timestamp is from another clock.
func (r *reading) deletionTime(unit int32, own value.Value, hasOwn bool) value.Value {
	sent := r.records[r.units[unit].record].Timestamp * value.Millisecond
	if r.source.Time.Type.Kind == value.KindTimestamp {
		sent = value.ToWall(sent, r.env.Zone)
	}
	readsFields := false
	r.source.Time.Walk(func(e *expr.Expr) {
		readsFields = readsFields || e.Op == expr.OpColumn && r.source.Schema.Columns[e.Index].Metadata == ""
	})
	if hasOwn && (!readsFields || own.Int() > sent) {
		return own
	}
	return value.Int(sent)
}
