package sink

import (
	"slices"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/pgstate/db"
	"pgweir/pgstate/result"
)

// refusal is a row that a stage could not compute or store.
type refusal struct {
	operator.Origin
	reason string
	label  string // the key to show, if not the group's
	waits  bool   // it is to be tried again
	// undeleted is set if the refusal is of deleting the origin's earlier row.
	undeleted bool

	// Only a counted refusal has these; see weighted_refusal.go.
	copies int64
	tuple  []byte
}

// undeletedKey returns the value of the column undeleted_key, where only nil is NULL.
func (r refusal) undeletedKey() []byte {
	if !r.undeleted {
		return nil
	}
	return append([]byte{}, r.Key...)
}

// Refuse queues a refusal that only a new event, an edit or a replay can lift.
func (p *Publisher) Refuse(origin operator.Origin, reason string) {
	p.addRefusal(refusal{Origin: origin, reason: reason})
}

func (p *Publisher) refuseFor(origin operator.Origin, found result.Fault) {
	p.addRefusal(refusal{Origin: origin, reason: found.Reason, waits: found.MayPass()})
}

func (p *Publisher) addRefusal(r refusal) {
	p.refused = append(p.refused, r)
}

// undeletable returns a function that stores a refusal, which says why an origin's earlier row
// stays in the table. It is not queued, since the stage may have flushed by then.
func (p *Publisher) undeletable(origin operator.Origin) func(result.Fault) error {
	origin.Key = slices.Clone(origin.Key) // the function may outlast the chunk
	return func(found result.Fault) error { return p.insertRefusals([]refusal{undeletableRow(origin, found)}) }
}

func undeletableRow(origin operator.Origin, found result.Fault) refusal {
	return refusal{Origin: origin, reason: "the earlier row can't be deleted: " + found.Reason, waits: found.MayPass(), undeleted: true}
}

// originArrays is some origins as a statement's parameters.
type originArrays struct {
	stages       []int
	starts, ends []db.WallTime
	hashes       []int64
}

func arraysOf(origins []operator.Origin) (columns originArrays) {
	for _, origin := range origins {
		columns.stages = append(columns.stages, origin.Stage)
		columns.starts = append(columns.starts, db.WallTime(origin.Start))
		columns.ends = append(columns.ends, db.WallTime(origin.End))
		columns.hashes = append(columns.hashes, origin.Hash)
	}
	return columns
}

// Lift deletes the refusals of origins that are being published again.
func (p *Publisher) Lift(origins []operator.Origin) error {
	if !p.HasRefusals || len(origins) == 0 {
		return nil
	}
	lifted := arraysOf(origins)
	_, err := p.sinks.Current.Exec(clearRefusalsSQL, p.sinks.job.Name, lifted.stages, lifted.starts, lifted.ends, lifted.hashes)
	return err
}

// Flush stores the refusals that are queued.
func (p *Publisher) Flush() error {
	lifted := p.lifted
	refused := p.refused
	counted := p.counted
	p.lifted = nil
	p.refused = nil
	p.counted = nil
	if err := p.Lift(lifted); err != nil {
		return err
	}
	if err := p.countRefusals(counted); err != nil {
		return err
	}
	return p.insertRefusals(refused)
}

func (p *Publisher) insertRefusals(refused []refusal) error {
	if len(refused) == 0 {
		return nil
	}
	var (
		origins       []operator.Origin
		keys, reasons []string
		waits         []bool
		undeletedKeys [][]byte
	)
	for _, r := range refused {
		if r.label == "" {
			r.label = p.keyText(r.Key)
		}
		origins = append(origins, r.Origin)
		keys = append(keys, db.Shorten(r.label, maxKeyText))
		reasons = append(reasons, db.Shorten(r.reason, db.MaxReason))
		waits = append(waits, r.waits)
		undeletedKeys = append(undeletedKeys, r.undeletedKey())
	}
	p.HasRefusals = true
	p.sinks.Current.Outcome.Refused += int64(len(refused))
	p.sinks.Current.Outcome.RefusalReason = reasons[0]
	columns := arraysOf(origins)
	_, err := p.sinks.Current.Exec(refuseRowsSQL, p.sinks.job.Name, columns.stages, columns.starts, columns.ends, columns.hashes,
		keys, reasons, waits, undeletedKeys)
	return err
}

const maxKeyText = 500

// keyText spells a group's key for people.
func (p *Publisher) keyText(key []byte) string {
	if len(key) == 0 {
		return ""
	}
	values := make([]value.Value, len(p.stage.Keys))
	groups.NewCodec(p.stage.Keys).Decode(key, values)
	return spellRow(p.stage.Keys, values)
}
