package plan

import (
	"pgweir/internal/format/decode"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// The clock's time differs from one run to the next, so an ORDER BY of a PROCTIME() column means
// the order of the messages instead: by timestamp, then partition, then offset.

// messageOrderKeys are the METADATA keys of that order.
var messageOrderKeys = [...]string{"timestamp", "partition", "offset"}

// storeMessageOrder gives the source a column for each of messageOrderKeys, after the declared
// ones. No query can name them, and like any others they are decoded only if they are used.
func (r *sourceDraft) storeMessageOrder() {
	for _, key := range messageOrderKeys {
		t, _ := decode.Metadata(key)
		r.stored = append(r.stored, decode.Column{Field: value.Field{Name: "message_" + key, Type: t}, Metadata: key})
	}
}

// messageOrder returns the terms to order by in place of a PROCTIME() column. Rows that a stage
// has made are no messages, so the column's own value stands for their timestamp.
func (p *planner) messageOrder(flows []*flowDraft, proctime term) []term {
	terms := make([]term, len(messageOrderKeys))
	for i, key := range messageOrderKeys {
		t, _ := decode.Metadata(key)
		for j, f := range flows {
			e := expr.Literal(value.Null, t)
			switch {
			case f.source != nil:
				at := len(f.source.stored) - len(messageOrderKeys) + i
				e = expr.Column(f.source.firstID+at, f.source.stored[at].Name, t)
			case key == "timestamp" && proctime != nil:
				e = proctime[j]
			}
			terms[i] = append(terms[i], e)
		}
	}
	return terms
}
