package ordered

import (
	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Operator runs a Program. Its stage is weighted, and has either windows of a millisecond or none.
type Operator struct {
	*operator.Env
	operator.Exact
	program Program
	sorter  sorter
	keys    groups.Codec
	clock   *operator.Clock

	pages   *pageTable
	waiting *waitingTable
	replay  *replay

	keysAtOnce int   // how many keys' pages are asked for in one scan
	purge      purge // how far Expire has come
}

// New returns the operator of a program.
func New(env *operator.Env, program Program) *Operator {
	o := &Operator{
		Env: env, program: program, sorter: sorter{program.Order, env.Values},
		keys: groups.NewCodec(env.Keys), clock: operator.NewClock(env.Time, env.Zone), keysAtOnce: mostKeysAtOnce,
	}
	o.pages = newPageTable(o)
	o.waiting = newWaitingTable(o)
	return o
}

func (o *Operator) hasTime() bool { return o.Window.Kind != windows.None }

// rowsWait reports whether rows wait for the watermark.
func (o *Operator) rowsWait() bool { return o.hasTime() && !o.OnUpdate }

// timeOf returns the time on the wall clock of a row at some position.
func (o *Operator) timeOf(position int64) int64 {
	if !o.hasTime() {
		return operator.NoTime
	}
	return o.clock.Wall(position)
}

// positionAt returns the first position that a time on the wall clock stands for.
func (o *Operator) positionAt(time int64) int64 {
	micros := operator.Timestamp(time).Int()
	if o.Time.Kind != value.KindInstant || time == windows.MinTime {
		return micros
	}
	return value.FromWall(micros, o.Zone)
}

// Tables implements operator.Operator.
func (o *Operator) Tables() []*operator.Table {
	if !o.rowsWait() {
		return []*operator.Table{o.pages.Table}
	}
	return []*operator.Table{o.pages.Table, o.waiting.Table}
}

// Apply implements operator.Operator.
func (o *Operator) Apply(buffered operator.Buffer, now *operator.Time) error {
	o.replay = newReplay(o)
	defer func() { o.replay = nil }()
	changes := buffered.(*buffer)
	for {
		before := o.Timeline.Progress
		if o.hasTime() {
			o.Timeline.LastEnd = max(before.LastEnd, changes.times.End)
		}
		o.Timeline.Advance(now)
		storedAreDue := before.LastEnd > before.Published && o.Timeline.Published > before.Published
		if err := o.applyDue(changes, storedAreDue && o.rowsWait()); err != nil {
			return err
		}
		changes = o.replay.takeReminders()
		if changes.rows == 0 {
			o.replay.slices.Write(o.Store)
			return nil
		}
	}
}

// firstWaiting returns the first turn that isn't due, or nil if all are.
func (o *Operator) firstWaiting() *turn {
	if !o.rowsWait() || o.Timeline.LastEnd <= o.Timeline.Published {
		return nil
	}
	return &turn{position: o.positionAt(o.Timeline.Published)}
}

// applyDue applies the changes that are due, and stores the others. With takeStored it also
// applies the stored changes that are due, in their order and as many at a time as memory holds.
func (o *Operator) applyDue(changes *buffer, takeStored bool) error {
	// Changes stay in memory for a later round, unless the stored ones keep adding to them.
	mostHeld := changes.rows + budget.ChunkRows
	for {
		limit := o.firstWaiting()
		if takeStored {
			firstLeft, err := o.waiting.take(changes, limit)
			if err != nil {
				return err
			}
			takeStored = firstLeft != nil
			if takeStored {
				limit = firstLeft
			}
		}
		due := changes.takeDue(limit)
		if !takeStored || changes.rows > mostHeld {
			if err := o.waiting.put(changes.takeRest()); err != nil {
				return err
			}
		}
		if err := o.applyToKeys(due); err != nil || !takeStored {
			return err
		}
	}
}

// applyToKeys applies each key's changes. A key whose changes lie far apart takes several rounds.
func (o *Operator) applyToKeys(queue []*keyChanges) error {
	for len(queue) > 0 {
		batch, err := o.fetch(queue[:min(len(queue), o.keysAtOnce)])
		if err != nil {
			return err
		}
		clear(queue[:len(batch)])
		queue = queue[len(batch):]
		for i := range batch {
			if err := o.replay.run(&batch[i]); err != nil {
				return err
			}
			if len(batch[i].changes) > 0 {
				queue = append(queue, batch[i].keyChanges)
			}
			batch[i] = keyPages{}
		}
		if err := o.replay.writer.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// Feeding implements operator.Operator. A row can change any result after it.
func (o *Operator) Feeding(spans []windows.Span) ([]windows.Span, error) {
	if len(spans) == 0 || !o.hasTime() {
		return nil, nil
	}
	return []windows.Span{upToEndOf(spans)}, nil
}

// upToEndOf returns all time until the last of some spans ends.
func upToEndOf(spans []windows.Span) windows.Span {
	all := windows.Span{Start: windows.MinTime, End: windows.MinTime}
	for _, span := range spans {
		all = all.Join(span)
	}
	return all
}
