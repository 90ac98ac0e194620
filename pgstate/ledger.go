package pgstate

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"pgweir/internal/batch"
	"pgweir/internal/expr"
	"pgweir/internal/pgwire"
	"pgweir/internal/plan"
	"pgweir/internal/value"
	"pgweir/windows"
)

// ledger records each row that a job's stages have made for a sink, with its origin.
// A correction takes the origin's rows out of it, and so knows exactly what to
// remove. Where rows compete for one key of the sink, the newest window's wins.
type ledger struct {
	*relation
	sink *sink
}

func newLedger(s *Store, sink *sink, flows []*plan.Flow) *ledger {
	// Stage numbers are stable, so the lowest one that writes the sink can name it.
	first, keyNamesWindow := len(s.job.Stages), true
	for _, flow := range flows {
		if flow.Stage != nil {
			first = min(first, flow.Stage.Number)
			key := pick(trace(flow), sink.declared.Key)
			// A stage that inherits its windows has their start as its first key.
			keyNamesWindow = keyNamesWindow && (namesWindow(flow.Stage, key) ||
				flow.Stage.Inherits() && slices.ContainsFunc(key, func(e *expr.Expr) bool { return copied(e) == plan.WindowColumns }))
		}
	}
	l := &ledger{sink: sink, relation: ownRelation(fmt.Sprintf("%s_r%d_written", s.prefix, first),
		fmt.Sprintf("The rows that job %s has made for %s, so that corrections can replace them.", s.job.Name, sink.declared.Name))}
	l.Columns, l.Indexes = slices.Clone(originColumns), [][]column{originIndex}
	for _, c := range sink.columns {
		l.Columns = append(l.Columns, column{Name: c.Name, Type: c.Type, Comment: "As written to " + sink.declared.Name + "."})
	}
	if l.Keys = pick(sink.columns, sink.key); len(l.Keys) > 0 {
		l.Indexes, l.KeepNewest = append(l.Indexes, append(slices.Clone(l.Keys), originColumns[2])), !keyNamesWindow
	}
	return l
}

// create makes the ledger, or fits it to the sink as that is now. It reports whether
// it has taken all rows out of the sink, to be published again.
func (l *ledger) create(tx *session, job string, sinkIsNew bool) (emptied bool, err error) {
	stored, err := inspectOwn(tx, l.relation)
	switch {
	case err != nil:
		return false, err
	case stored == nil:
		return false, tx.script(l.sql("create"))
	case sinkIsNew:
		return true, tx.script("DROP TABLE " + l.Name + ";" + l.sql("create"))
	}
	change := reshape{Name: l.Name}
	var shared []column
	for _, c := range l.Columns {
		i := slices.IndexFunc(stored, func(old column) bool { return old.Name == c.Name })
		if i < 0 {
			change.Add = append(change.Add, c)
			continue
		}
		if shared = append(shared, c); stored[i].Type.OID != c.Type.OID {
			change.Retype = append(change.Retype, c)
		}
		stored = slices.Delete(stored, i, i+1)
	}
	change.Drop, emptied = stored, len(stored)+len(change.Add) > 0
	if emptied || len(change.Retype) > 0 {
		err = tx.script(render("reshape", change))
	}
	if emptied && err == nil {
		err = l.withdraw(tx, job, shared)
	}
	return emptied, err
}

// withdraw takes the retained rows out of a table whose columns have been edited,
// knowing them by those that remain.
func (l *ledger) withdraw(tx *session, job string, shared []column) error {
	table, ok := l.sink.destination.(*resultTable)
	if !ok {
		return nil // a topic's columns never change
	}
	narrow := table.narrow(shared)
	if len(narrow.Columns) == 0 {
		return stop("the edit changes every column of %s, so the rows written earlier can't be found to be replaced; "+
			"change them over two edits, or start again with pgweir reset and --truncate", table.Name)
	}
	if _, err := tx.exec(render("retained ledger", relation{Name: l.Name, Columns: narrow.Columns}), job); err != nil {
		return err
	}
	var rows []pgwire.Tuple
	err := tx.fetch("ledger", func(fields [][]byte) { rows = append(rows, join(nil, fields)) }, func() error {
		page := rows
		rows = rows[:0]
		return narrow.retract(&commit{session: tx}, page)
	})
	if err == nil {
		_, err = tx.exec(l.sql("forget retained"), job)
	}
	return err
}

// entry is a row of the ledger.
type entry struct {
	origin
	tuple pgwire.Tuple // the sink's part
}

func parseEntry(store *pgwire.Store, fields [][]byte) entry {
	return entry{
		origin{
			stage: int(intType.Decode(fields[0]).Int()), hash: bigintType.Decode(fields[3]).Int(),
			Span: windows.Span{Start: unstamp(fields[1]), End: unstamp(fields[2])}, corrected: true,
		},
		store.Keep(join(nil, fields[len(originColumns):])),
	}
}

// compareOrigins is the order in which rows win a key, as in the statement "newest".
func compareOrigins(a, b origin) int {
	return cmp.Or(cmp.Compare(a.End, b.End), cmp.Compare(a.Start, b.Start), cmp.Compare(a.stage, b.stage), cmp.Compare(a.hash, b.hash))
}

// ledgerOutlet is one stage's way into a sink with a ledger.
type ledgerOutlet struct {
	*ledger
	encode  batch.Encoder
	cleared *rowSet
	puts    []entry
	store   pgwire.Store
	tuple   pgwire.Tuple
}

func (l *ledger) newOutlet() *ledgerOutlet {
	return &ledgerOutlet{ledger: l, encode: l.sink.newEncoder(), cleared: newRowSet(typesOf(originColumns)...)}
}

func (l *ledgerOutlet) clear(_ *commit, _ *expr.Env, o origin, _ []value.Value) error {
	l.cleared.add(o.columns()...)
	return nil
}

func (l *ledgerOutlet) put(c *commit, env *expr.Env, o origin, row []value.Value) (err error) {
	if l.tuple, err = l.encode(c.ctx, env, l.tuple[:0], row, false); err != nil {
		return err
	}
	// The ledger indexes the key, so it must refuse what an index can't hold.
	const maxIndexed = 2600
	if len(l.Keys) > 0 && len(l.tuple) > maxIndexed && len(l.tuple.Pick(nil, l.sink.key)) > maxIndexed {
		return fmt.Errorf("the primary key is longer than %d bytes", maxIndexed)
	}
	l.puts = append(l.puts, entry{o, l.store.Keep(l.tuple)})
	return nil
}

func (l *ledgerOutlet) full() bool { return len(l.puts) >= chunkRows || l.store.Bytes >= chunkBytes }

func (l *ledgerOutlet) flush(c *commit, p *publisher) error {
	var gone []entry
	err := l.cleared.run(c.session, l.sql("take by origin"), func(fields [][]byte) { gone = append(gone, parseEntry(&l.store, fields)) })
	if err != nil {
		return err
	}
	replace := l.replaceRows
	if len(l.Keys) > 0 {
		replace = l.replaceWinners
	}
	kept, err := replace(c, p, gone)
	if err != nil {
		return err
	}
	tuples, types := make([]pgwire.Tuple, len(kept)), typesOf(originColumns)
	for i, e := range kept {
		if l.tuple, err = pgwire.Encode(l.tuple[:0], types, e.columns()); err != nil {
			return err
		}
		tuples[i] = l.store.Keep(l.tuple, e.tuple)
	}
	l.puts, l.store = l.puts[:0], pgwire.Store{}
	return c.copyRows(l.relation, tuples)
}

// send puts entries in the sink, and returns the numbers of those it refused.
func (l *ledgerOutlet) send(c *commit, p *publisher, entries []entry) (map[int32]string, error) {
	writes, origins := make([]batch.Write, len(entries)), make([]origin, len(entries))
	for i, e := range entries {
		writes[i], origins[i] = batch.Write{Tuple: e.tuple, Unit: int32(i)}, e.origin
	}
	return l.sink.publish(c, p, writes, origins, nil)
}

// replaceRows corrects a sink without a key, and returns the entries that are in it.
// A row that comes out the same as before is left alone.
func (l *ledgerOutlet) replaceRows(c *commit, p *publisher, gone []entry) (kept []entry, err error) {
	stale := map[string]int{}
	for _, e := range gone {
		stale[string(e.tuple)]++
	}
	var fresh []entry
	for _, e := range l.puts {
		if stale[string(e.tuple)] > 0 {
			stale[string(e.tuple)]--
			kept = append(kept, e)
		} else {
			fresh = append(fresh, e)
		}
	}
	var removes []pgwire.Tuple
	for _, e := range gone {
		if stale[string(e.tuple)] > 0 {
			stale[string(e.tuple)]--
			removes = append(removes, e.tuple)
		}
	}
	if err := l.sink.remove(c, removes); err != nil {
		return nil, err
	}
	refused, err := l.send(c, p, fresh)
	for i, e := range fresh {
		if _, isRefused := refused[int32(i)]; !isRefused {
			kept = append(kept, e)
		}
	}
	return kept, err
}

// contest is the rows that have held, and that will hold, one key of the sink.
type contest struct {
	before, after *entry
}

func newer(holder, rival *entry) *entry {
	if holder == nil || compareOrigins(rival.origin, holder.origin) > 0 {
		return rival
	}
	return holder
}

// replaceWinners corrects a sink with a key, and returns the entries to record.
func (l *ledgerOutlet) replaceWinners(c *commit, p *publisher, gone []entry) (kept []entry, err error) {
	var keys []pgwire.Tuple
	contests := map[string]*contest{}
	contestFor := func(e *entry) *contest {
		l.tuple = e.tuple.Pick(l.tuple[:0], l.sink.key)
		if contests[string(l.tuple)] == nil {
			keys = append(keys, l.store.Keep(l.tuple))
			contests[string(l.tuple)] = &contest{}
		}
		return contests[string(l.tuple)]
	}
	for i := range gone {
		held := contestFor(&gone[i])
		held.before = newer(held.before, &gone[i])
	}
	// Of one origin's rows with one key, only the greatest is recorded.
	slices.SortFunc(l.puts, func(a, b entry) int {
		return cmp.Or(compareOrigins(a.origin, b.origin), bytes.Compare(b.tuple, a.tuple))
	})
	for i := range l.puts {
		if held := contestFor(&l.puts[i]); newer(held.after, &l.puts[i]) != held.after {
			held.after, kept = &l.puts[i], append(kept, l.puts[i])
		}
	}
	if len(keys) == 0 {
		return nil, nil
	}
	err = c.bulk(l.sql("newest"), typesOf(l.Keys), keys, func(fields [][]byte) {
		other := parseEntry(&l.store, fields)
		held := contestFor(&other)
		held.before, held.after = newer(held.before, &other), newer(held.after, &other)
	})
	if err != nil {
		return nil, err
	}

	var (
		winners  []entry
		replaced []*entry // for each winner
		removes  []pgwire.Tuple
	)
	for _, key := range keys {
		switch held := contests[string(key)]; {
		case held.after == nil:
			removes = append(removes, held.before.tuple)
		// A row that was refused is in the ledger but not in the sink.
		case held.before == nil || p.st.refusals || !bytes.Equal(held.before.tuple, held.after.tuple):
			winners, replaced = append(winners, *held.after), append(replaced, held.before)
		}
	}
	if err := l.sink.remove(c, removes); err != nil {
		return nil, err
	}
	refused, err := l.send(c, p, winners)
	if err != nil {
		return nil, err
	}
	removes = removes[:0]
	for i := range refused {
		if replaced[i] != nil {
			removes = append(removes, replaced[i].tuple)
		}
	}
	return kept, l.sink.remove(c, removes)
}
