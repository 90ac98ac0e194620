package pgstate

import (
	"slices"
	"strings"

	"pgweir/internal/groups"
	"pgweir/internal/sql/value"
)

// refusal is a row that a stage could not compute or store.
type refusal struct {
	origin
	reason string
	label  string // the key to show, if not the group's
	waits  bool   // it is to be tried again
}

// Refuse queues a refusal that only a new event, an edit or a replay can lift.
func (p *publisher) Refuse(o origin, reason string) { p.addRefusal(refusal{origin: o, reason: reason}) }

func (p *publisher) refuseFor(o origin, found fault) {
	p.addRefusal(refusal{origin: o, reason: found.reason, waits: found.mayPass()})
}

func (p *publisher) addRefusal(r refusal) {
	p.refused = append(p.refused, r)
}

// undeletable returns a function that records at once why an origin's earlier row stays.
func (p *publisher) undeletable(o origin) func(fault) error {
	o.Key = slices.Clone(o.Key) // the function may outlast the chunk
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
		columns.stages = append(columns.stages, o.Stage)
		columns.starts = append(columns.starts, wall(o.Start))
		columns.ends = append(columns.ends, wall(o.End))
		columns.hashes = append(columns.hashes, o.Hash)
	}
	return columns
}

// Lift deletes the refusals of origins that are being published again.
func (p *publisher) Lift(origins []origin) error {
	if !p.st.hasRefusals || len(origins) == 0 {
		return nil
	}
	lifted := columnsOf(origins)
	_, err := p.st.store.c.exec(fixed("clear refusals"), p.st.store.job.Name, lifted.stages, lifted.starts, lifted.ends, lifted.hashes)
	return err
}

// Flush stores the refusals that are queued.
func (p *publisher) Flush() error {
	lifted, refused := p.lifted, p.refused
	p.lifted, p.refused = nil, nil
	if err := p.Lift(lifted); err != nil {
		return err
	}
	return p.insertRefusals(refused)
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
			r.label = p.keyText(r.Key)
		}
		origins = append(origins, r.origin)
		keys = append(keys, shorten(r.label, maxKeyText))
		reasons = append(reasons, shorten(r.reason, maxReason))
		waits = append(waits, r.waits)
	}
	p.st.hasRefusals = true
	p.st.store.c.report.Refused += int64(len(refused))
	p.st.store.c.report.Reason = reasons[0]
	columns := columnsOf(origins)
	_, err := p.st.store.c.exec(fixed("refuse rows"), p.st.store.job.Name, columns.stages, columns.starts, columns.ends, columns.hashes, keys, reasons, waits)
	return err
}

const maxKeyText = 500

// keyText spells a group's key for people.
func (p *publisher) keyText(key []byte) string {
	if len(key) == 0 {
		return ""
	}
	values := make([]value.Value, len(p.st.Stage.Keys))
	groups.NewCodec(p.st.Stage.Keys).Decode(key, values)
	parts := make([]string, len(values))
	for i, field := range p.st.Stage.Keys {
		parts[i] = field.Name + "=" + string(value.AppendJSON(nil, field.Type, values[i]))
	}
	return strings.Join(parts, ", ")
}
