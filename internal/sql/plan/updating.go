package plan

import (
	"slices"
)

// updates reports whether a flow's rows can change after they have appeared,
// even if no event is late.
func (f *flowDraft) updates() bool {
	if f.stage == nil {
		return false
	}
	replacesRows := f.stage.OnUpdate && !f.stage.Inherits && !f.stage.Appends && !f.stage.correctsOnlyLate
	return replacesRows || f.stage.followsChanges || slices.ContainsFunc(f.stage.inputs, (*flowDraft).updates)
}

// retracts reports whether a flow can take a row back, if only because of a late event.
func (f *flowDraft) retracts() bool {
	if f.stage == nil {
		return f.source.Retracts
	}
	return !f.stage.Appends
}

// checkAppends makes sure that a sink which can't take a row back never has to.
func (p *planner) checkAppends(flows []*flowDraft, sink *Sink) error {
	if !sink.appendOnly() || p.emit == "on-update" || flows[0].stage == nil {
		return nil
	}
	if slices.ContainsFunc(flows, (*flowDraft).updates) {
		return p.insertPos.Errorf("the query updates its rows, and the kafka table %s can't take a row back; "+
			"write to 'connector' = 'upsert-kafka' or in 'format' = 'debezium-json', group by window_start and window_end, "+
			"or SET 'pgweir.emit' = 'on-update' to get a message for each version of a row", sink.Name)
	}
	if p.job.Settings.Lateness > 0 {
		p.note("'pgweir.allowed-lateness' counts as 0 for the kafka table %s, which gets each row once; "+
			"corrections need 'upsert-kafka' or 'debezium-json'", sink.Name)
	}
	return nil
}
