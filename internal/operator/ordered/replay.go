package ordered

import (
	"math"

	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// replay applies one key's changes at a time. It lasts for one call of Apply.
type replay struct {
	*Operator
	// The old machine reads the rows as they were, and so says what has been published. The new
	// one reads them with the changes.
	oldMachine, newMachine Machine
	results                results
	past                   past

	writer    operator.Writer
	slices    operator.SliceChanges
	reminders *buffer
	err       error // the first failure of something that a machine has called

	key        *keyPages
	keyValues  []value.Value
	checkpoint []value.Value // the new machine's, at the end of the last page
	needs      Needs
}

func newReplay(o *Operator) *replay {
	r := &replay{Operator: o, writer: o.Store.NewWriter(o.pages.Table), slices: operator.SliceChanges{}, reminders: o.newBuffer()}
	r.past.replay = r
	r.results = newResults(r)
	r.oldMachine = o.program.NewMachine(&History{past: &r.past, isOld: true}, &Output{results: &r.results, weight: -1})
	r.newMachine = o.program.NewMachine(&History{past: &r.past}, &Output{results: &r.results, weight: 1})
	return r
}

func (r *replay) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *replay) takeReminders() *buffer {
	taken := r.reminders
	r.reminders = r.newBuffer()
	return taken
}

// run applies a key's first changes, and leaves in its list those that need other pages.
func (r *replay) run(key *keyPages) error {
	r.key = key
	r.keyValues = r.appendKey(r.keyValues[:0], key.key)
	r.past.start(key)
	// While the machines agree they are not running, and previous has the state of both.
	agree := true
	previous := key.previous
	for !agree || len(key.changes) > 0 && (len(key.ahead) > 0 || !key.hasMore) {
		stored, err := r.nextPage(previous)
		if err != nil {
			return err
		}
		switch {
		case stored == nil:
			return r.runToEnd(previous, agree)
		case agree && stored.last < key.changes[0].Position:
			r.past.add(&segment{from: positionAfter(previous), to: stored.last, packed: stored, bytes: stored.bytes})
		default:
			if agree {
				r.oldMachine.Load(checkpointOf(previous))
				r.newMachine.Load(checkpointOf(previous))
			}
			agree, err = r.runPage(positionAfter(previous), stored)
			if err != nil {
				return err
			}
		}
		previous = stored
	}
	return nil
}

func positionAfter(p *page) int64 {
	if p == nil {
		return math.MinInt64
	}
	return Shift(p.last, 1)
}

func checkpointOf(p *page) []value.Value {
	if p == nil {
		return nil
	}
	return p.checkpoint
}

// nextPage returns the key's stored page that follows another, or nil.
func (r *replay) nextPage(previous *page) (next *page, err error) {
	key := r.key
	if len(key.ahead) == 0 && key.hasMore && previous.last != math.MaxInt64 {
		key.ahead, err = r.pages.readPages(key.key, previous.last+1, math.MaxInt64, pagesAtOnce)
		key.hasMore = len(key.ahead) == pagesAtOnce
	}
	if len(key.ahead) == 0 {
		return nil, err
	}
	next = key.ahead[0]
	key.ahead = key.ahead[1:]
	return next, nil
}

// enter applies to a segment's rows the changes that fall in it, and makes it the one that the machines are in.
func (r *replay) enter(s *segment) {
	count := changesUpTo(r.key.changes, s.to)
	s.rows = r.sorter.merge(s.oldRows, r.key.changes[:count], 1)
	r.key.changes = r.key.changes[count:]
	r.past.applied = r.past.applied[:len(r.past.applied)+count]
	r.past.add(s)
}

// runPage replaces a stored page. It reports whether the machines agree afterwards, so that
// the changes so far have no effect on later rows.
func (r *replay) runPage(from int64, stored *page) (agree bool, err error) {
	s := &segment{from: from, to: stored.last, oldRows: r.pages.rows(stored), bytes: stored.bytes}
	r.enter(s)
	r.writer.Delete(stored.id)
	r.countPages(-1)
	if err := r.runSegment(s); err != nil {
		return false, err
	}
	if len(s.rows) == 0 {
		return false, nil
	}
	compared := r.pages.checkpoint[:len(r.pages.checkpoint)-r.program.Cached]
	lastChange := r.past.applied[len(r.past.applied)-1].Position
	agree = r.needs.From > lastChange && compareExactly(compared, r.checkpoint, stored.checkpoint) == 0
	if agree {
		return true, r.results.emit()
	}
	return false, nil
}

// runToEnd applies the changes that follow the key's last page.
func (r *replay) runToEnd(previous *page, agree bool) error {
	oldFinisher, finishes := r.oldMachine.(Finisher)
	if agree {
		r.newMachine.Load(checkpointOf(previous))
	}
	if agree && finishes {
		r.oldMachine.Load(checkpointOf(previous))
	}
	s := &segment{from: positionAfter(previous), to: math.MaxInt64, oldRows: []Row{}}
	r.enter(s)
	if finishes {
		oldFinisher.Finish()
	}
	r.results.oldHasEnded = true
	defer func() { r.results.oldHasEnded = false }()
	if err := r.runSegment(s); err != nil {
		return err
	}
	if finishes {
		r.newMachine.(Finisher).Finish()
	}
	if timer, isTimer := r.newMachine.(Timer); isTimer {
		r.remind(timer.Reminder())
	}
	return r.results.emit()
}

func (r *replay) remind(values []value.Value) {
	if values != nil {
		r.reminders.addAt(r.timeOf(r.sorter.newRow(values).Position), []byte(r.key.key), values, 1)
	}
}

// runSegment takes both machines through a segment side by side, and writes its rows as pages.
func (r *replay) runSegment(s *segment) error {
	oldRows, rows := s.oldRows, s.rows
	pageStart, bytes, limit := 0, 0, pageBytes
	for done := 0; done < len(rows); {
		next := firstPosition(rows[done:])
		oldRows = r.stepOld(oldRows, next[0].Position)
		r.newMachine.Step(next)
		done += len(next)
		for _, row := range next {
			bytes += r.storedBytes(row)
		}
		// A few rows that are left over stay in the page, or each late row would make one of its own.
		if left := len(rows) - done; left == 0 || bytes >= limit && left > (done-pageStart)/2 {
			if err := r.writePage(rows[pageStart:done]); err != nil {
				return err
			}
			pageStart = done
			bytes = 0
			limit = max(pageBytes, sizeOf(r.pages.checkpoint, r.checkpoint))
		}
		if err := r.results.emitIfMany(); err != nil {
			return err
		}
	}
	r.stepOld(oldRows, math.MaxInt64)
	return r.err
}

// stepOld gives the old machine its rows up to a position, and returns the rest.
func (r *replay) stepOld(rows []Row, upTo int64) []Row {
	for len(rows) > 0 && rows[0].Position <= upTo {
		next := firstPosition(rows)
		r.oldMachine.Step(next)
		rows = rows[len(next):]
	}
	return rows
}

// writePage stores the rows that the new machine has just been given, and its checkpoint.
func (r *replay) writePage(rows []Row) (err error) {
	last := rows[len(rows)-1].Position
	r.needs = r.newMachine.Needs(last)
	r.checkpoint, err = r.newMachine.Save(r.checkpoint[:0])
	if err != nil {
		return err
	}
	r.countPages(1)
	return r.pages.write(r.writer, &newPage{
		key: r.key.key, keyValues: r.keyValues, rows: rows, needs: r.needs, review: r.scheduleReview(last), checkpoint: r.checkpoint,
	})
}
