package groupstore

import (
	"fmt"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// Publisher stands before an operator's Emitter, and completes the rows whose lists and
// percentiles must be read from the Store. It queues what it is given, so that those reads are
// made for many groups at once and never during a scan. Without such calls it queues nothing.
//
// Call Finish before the state changes, and before the operator returns.
type Publisher struct {
	env    *operator.Env
	layout *aggregate.Layout
	sets   []*holisticSet

	queue                        []queued
	arena                        value.Arena
	queuedScopes, queuedKeyBytes int
}

// queued is a withdrawal or a row.
type queued struct {
	origin     operator.Origin
	row        *waitingRow // nil in a withdrawal
	pauseAfter bool
}

// waitingRow is a group's row that lacks its holistic results.
type waitingRow struct {
	group   []byte
	end     int64   // of its window
	scopes  []int64 // that hold its members
	totals  []totals
	results []value.Value
	err     error
}

// totals is what a group's partials say of the members of one holistic call.
type totals struct{ count, size int64 }

func (r *waitingRow) setResult(call *aggregate.Holistic, result value.Value, err error) {
	r.results[call.Number] = result
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%w (from %s)", err, call.Name)
	}
}

// NewPublisher returns the publisher of an operator whose state is aggregates. That is nil if
// the operator keeps its partials elsewhere, and so has no holistic calls.
func NewPublisher(env *operator.Env, aggregates *Aggregates) *Publisher {
	if aggregates == nil {
		return &Publisher{env: env}
	}
	return &Publisher{env: env, layout: aggregates.Layout, sets: aggregates.holistic}
}

// ReadsMembers reports whether Insert needs to be told the scopes.
func (p *Publisher) ReadsMembers() bool { return len(p.sets) > 0 }

// Withdraw is Emitter.Withdraw.
func (p *Publisher) Withdraw(origin operator.Origin) {
	if !p.ReadsMembers() {
		p.env.Out.Withdraw(origin)
		return
	}
	p.queue = append(p.queue, queued{origin: p.own(origin)})
}

// Insert is Emitter.Insert, for a group with some partials whose members are in some scopes.
func (p *Publisher) Insert(origin operator.Origin, results []value.Value, state *aggregate.State, scopes ...int64) {
	if !p.ReadsMembers() {
		p.env.Out.Insert(origin, results)
		return
	}
	origin = p.own(origin)
	row := &waitingRow{group: origin.Key, end: origin.End, scopes: slices.Clone(scopes), results: make([]value.Value, len(results))}
	for i, result := range results {
		row.results[i] = p.arena.Clone(p.layout.Type(i), result)
	}
	for _, set := range p.sets {
		row.totals = append(row.totals, totals{set.call.Count(state), set.call.Size(state)})
	}
	p.queue = append(p.queue, queued{origin: origin, row: row})
	p.queuedScopes += len(scopes)
}

// Refuse is Emitter.Refuse.
func (p *Publisher) Refuse(origin operator.Origin, err error) {
	if !p.ReadsMembers() {
		p.env.Out.Refuse(origin, err)
		return
	}
	p.queue = append(p.queue, queued{origin: p.own(origin), row: &waitingRow{err: err}})
}

func (p *Publisher) own(origin operator.Origin) operator.Origin {
	origin.Key = slices.Clone(origin.Key)
	p.queuedKeyBytes += len(origin.Key)
	return origin
}

// Pause is Emitter.Pause.
func (p *Publisher) Pause() error {
	if len(p.queue) == 0 {
		return p.env.Out.Pause()
	}
	p.queue[len(p.queue)-1].pauseAfter = true
	if budget.ChunkIsFull(len(p.queue)+p.queuedScopes, p.arena.Used()+p.queuedKeyBytes) {
		return p.Finish()
	}
	return nil
}

// Finish completes the queued rows, and gives the Emitter all that is queued.
func (p *Publisher) Finish() error {
	for rest := p.queue; len(rest) > 0; {
		length, rows := p.nextBatch(rest)
		if err := p.complete(rows); err != nil {
			return err
		}
		for i := range length {
			if err := p.pass(rest[i:]); err != nil {
				return err
			}
		}
		rest = rest[length:]
	}
	p.queue = nil
	p.queuedScopes = 0
	p.queuedKeyBytes = 0
	p.arena = value.Arena{}
	return nil
}

// nextBatch returns how much of a queue is completed at once, and the rows in that part.
func (p *Publisher) nextBatch(queue []queued) (length int, rows []*waitingRow) {
	var size int64
	for ; length < len(queue) && size < budget.Chunk/2; length++ {
		if row := queue[length].row; row != nil && row.err == nil {
			rows = append(rows, row)
			for _, total := range row.totals {
				size += total.size
			}
		}
	}
	return length, rows
}

func (p *Publisher) complete(rows []*waitingRow) error {
	for number, set := range p.sets {
		complete := set.completeLists
		if set.call.IsPercentile() {
			complete = set.completePercentiles
		}
		if err := complete(rows, number); err != nil {
			return err
		}
	}
	return nil
}

// pass gives the Emitter the first of a queue.
func (p *Publisher) pass(queue []queued) error {
	first, out := &queue[0], p.env.Out
	switch {
	case first.row == nil:
		out.Withdraw(first.origin)
	case first.row.err != nil:
		out.Refuse(first.origin, first.row.err)
	default:
		out.Insert(first.origin, first.row.results)
	}
	// A list may be megabytes, so the output also pauses wherever all of a hash's rows are out.
	endsHash := first.row != nil && len(queue) > 1 && queue[1].origin.Hash != first.origin.Hash
	first.row = nil
	if first.pauseAfter || endsHash {
		return out.Pause()
	}
	return nil
}
