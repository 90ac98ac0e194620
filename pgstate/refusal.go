package pgstate

import (
	"strings"

	"pgweir/internal/sql/value"
)

// refusal is a row that a stage could not compute or store.
type refusal struct {
	origin
	reason string
	label  string // the key to show, if not the group's
	waits  bool   // it is to be tried again
}

func (p *publisher) refuse(o origin, reason string) { p.addRefusal(refusal{origin: o, reason: reason}) }

func (p *publisher) refuseFor(o origin, found fault) {
	p.addRefusal(refusal{origin: o, reason: found.reason, waits: found.mayPass()})
}

func (p *publisher) addRefusal(r refusal) {
	p.refused = append(p.refused, r)
	p.pending++
}

// undeletable returns a function that records at once why an origin's earlier row stays.
func (p *publisher) undeletable(o origin) func(fault) error {
	return func(found fault) error { return p.insertRefusals([]refusal{undeletableRow(o, found)}) }
}

func undeletableRow(o origin, found fault) refusal {
	return refusal{origin: o, reason: "the earlier row can't be deleted: " + found.reason, waits: found.mayPass()}
}

// originArrays is some origins as a statement's parameters.
type originArrays struct {
	stages       []int
	starts, ends []wall
	hashes       []int64
}

func columnsOf(origins []origin) (columns originArrays) {
	for _, o := range origins {
		columns.stages = append(columns.stages, o.stage)
		columns.starts = append(columns.starts, wall(o.Start))
		columns.ends = append(columns.ends, wall(o.End))
		columns.hashes = append(columns.hashes, o.hash)
	}
	return columns
}

// storeRefusals replaces the refusals of the origins that have been published again.
func (p *publisher) storeRefusals() error {
	if len(p.cleared) > 0 {
		cleared := columnsOf(p.cleared)
		if _, err := p.c.exec(fixed("clear refusals"), p.st.job.Name, cleared.stages, cleared.starts, cleared.ends, cleared.hashes); err != nil {
			return err
		}
	}
	return p.insertRefusals(p.refused)
}

func (p *publisher) insertRefusals(refused []refusal) error {
	if len(refused) == 0 {
		return nil
	}
	var (
		origins       []origin
		keys, reasons []string
		waits         []bool
	)
	for _, r := range refused {
		if r.label == "" {
			r.label = p.keyText(r.key)
		}
		origins = append(origins, r.origin)
		keys = append(keys, shorten(r.label, maxKeyText))
		reasons = append(reasons, shorten(r.reason, maxReason))
		waits = append(waits, r.waits)
	}
	p.st.refusals = true
	p.c.report.Refused += int64(len(refused))
	p.c.report.Reason = reasons[0]
	columns := columnsOf(origins)
	_, err := p.c.exec(fixed("refuse rows"), p.st.job.Name, columns.stages, columns.starts, columns.ends, columns.hashes, keys, reasons, waits)
	return err
}

const maxKeyText = 500

// keyText spells a group's key for people.
func (p *publisher) keyText(key []byte) string {
	if key == nil {
		return ""
	}
	values := make([]value.Value, len(p.st.Key))
	p.st.Key.Decode(key, values)
	parts := make([]string, len(values))
	for i, field := range p.st.Stage.Keys {
		parts[i] = field.Name + "=" + string(value.AppendJSON(nil, field.Type, values[i]))
	}
	return strings.Join(parts, ", ")
}
