package pgstate

import (
	"cmp"
	"slices"
	"sort"

	"pgweir/internal/groups"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// sweeper combines stored slices into windows, one key at a time.
type sweeper struct {
	*stage
	c       *commit
	request *request

	// pieces has an entry for each stored row. Its span is the slice's start and
	// the first window that it counts in.
	pieces    *groups.Table
	run       []piece // one key's, in order of time
	registers []aggregate.State
	slider    windows.Slider
	state     aggregate.State
	key       []byte

	// Windows with DISTINCT aggregates wait in held until their values are read.
	held     *groups.Table
	heldRuns map[string][2]int // the entries of each key
}

type piece struct {
	hash, start int64
	entry       int
}

func (st *stage) sweep(c *commit, r *request) error {
	w := &sweeper{stage: st, c: c, request: r, pieces: groups.NewTable(st.Layout, true, new(int))}
	w.slider.Accumulator = w
	pieces, err := w.load()
	if err != nil {
		return err
	}
	var first, after int // the pieces of the held windows
	for sameHash := range runs(pieces, func(a, b piece) bool { return a.hash == b.hash }) {
		hash := sameHash[0].hash
		for w.run = range runs(sameHash, func(a, b piece) bool { return w.pieces.CompareKeys(a.entry, b.entry) == 0 }) {
			w.sweepKey(hash)
		}
		if after += len(sameHash); w.held == nil {
			first, err = after, st.out.pause()
		} else if w.held.Len() >= chunkRows || after == len(pieces) {
			first, err = after, w.release(pieces[first:after])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// load reads the request's rows, and sorts them by hash, key and time.
func (w *sweeper) load() (pieces []piece, err error) {
	add := func(hash int64, key []byte, slice groups.Slice) {
		entry := w.pieces.Append(key)
		w.pieces.SetSpan(entry, windows.Span{Start: slice.Start, End: slice.FirstEnd})
		w.pieces.State(entry, &w.state)
		pieces = append(pieces, piece{hash, slice.Start, entry})
	}
	err = w.stage.state.read(w.c, "read", w.request.probes, func(row *storedRow) {
		add(row.hash, row.key, row.slice)
		w.Layout.Load(&w.state, row.values)
	})
	// A group whose rows have all been taken back has no state left. An empty piece
	// in each of its windows has its earlier rows removed.
	for hash, change := range w.request.changes {
		for _, key := range change.keys {
			for _, ends := range change.ends {
				for end := ends.First; end <= ends.Last && w.Stage.Retracts; end += w.window.Stride() {
					add(hash, key, groups.Slice{Start: end - w.window.SliceSize(), FirstEnd: windows.Dawn})
				}
			}
		}
	}
	slices.SortFunc(pieces, func(a, b piece) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return cmp.Or(w.pieces.CompareKeys(a.entry, b.entry), cmp.Compare(a.start, b.start))
	})
	return pieces, err
}

// sweepKey publishes the wanted windows that hold any of one key's pieces.
func (w *sweeper) sweepKey(hash int64) {
	for len(w.registers) < windows.Registers(len(w.run)) {
		w.registers = append(w.registers, w.Layout.NewState())
	}
	var partlyLate []int
	for i, p := range w.run {
		if w.pieces.Span(p.entry).End != windows.Dawn {
			partlyLate = append(partlyLate, i)
		}
	}
	w.key = w.pieces.Key(w.key[:0], w.run[0].entry)
	w.slider.Reset()
	first, after := 0, 0
	for _, ends := range w.request.endsFor(hash) {
		for end := ends.First; end <= ends.Last; end += w.window.Stride() {
			start := w.window.Start(end)
			for first < len(w.run) && w.run[first].start < start {
				first++
			}
			if first == len(w.run) {
				return
			}
			if next := w.run[first].start; next >= end {
				end = w.window.EndAfter(next) - w.window.Stride()
				continue
			}
			for after < len(w.run) && w.run[after].start < end {
				after++
			}
			w.slider.Slide(first, after)
			for _, i := range partlyLate {
				if first <= i && i < after && w.pieces.Span(w.run[i].entry).End <= end {
					w.merge(windows.Total, i)
				}
			}
			w.emit(origin{Span: windows.Span{Start: start, End: end}, hash: hash, corrected: w.request.corrected, replaces: w.request.corrected})
		}
	}
}

// Clear, AddSlice and AddRegister make the sweeper a windows.Accumulator. Pieces
// that count in only some of their windows stay out of its running totals.

func (w *sweeper) Clear(register int) { w.registers[register].Clear() }

func (w *sweeper) AddSlice(register, i int) {
	if w.pieces.Span(w.run[i].entry).End == windows.Dawn {
		w.merge(register, i)
	}
}

func (w *sweeper) AddRegister(register, other int) {
	w.Layout.Merge(&w.registers[register], &w.registers[other])
}

func (w *sweeper) merge(register, i int) {
	w.pieces.State(w.run[i].entry, &w.state)
	w.Layout.Merge(&w.registers[register], &w.state)
}

func (w *sweeper) emit(o origin) {
	total := &w.registers[windows.Total]
	if len(w.values) == 0 || w.window.Single() {
		w.out.replace(o, w.key, total)
		return
	}
	if w.held == nil {
		w.held, w.heldRuns = groups.NewTable(w.Layout, true, new(int)), map[string][2]int{}
	}
	entry := w.held.Append(w.key)
	w.held.SetSpan(entry, o.Span)
	w.held.State(entry, &w.state)
	w.Layout.Merge(&w.state, total)
	run, known := w.heldRuns[string(w.key)]
	if !known {
		run[0] = entry
	}
	w.heldRuns[string(w.key)] = [2]int{run[0], entry + 1}
}

// release counts the distinct values of the held windows, and publishes them.
func (w *sweeper) release(pieces []piece) error {
	for set := range w.values {
		if err := w.addDistinct(set, w.valueProbes(pieces)); err != nil {
			return err
		}
	}
	held, last := w.held, int64(-1)
	w.held = nil
	for entry := range held.Len() {
		w.key = held.Key(w.key[:0], entry)
		o := origin{Span: held.Span(entry), hash: groups.Hash(w.key), corrected: w.request.corrected, replaces: w.request.corrected}
		if o.hash != last {
			if err := w.out.pause(); err != nil {
				return err
			}
		}
		held.State(entry, &w.state)
		w.out.replace(o, w.key, &w.state)
		last = o.hash
	}
	return w.out.pause()
}

// valueProbes asks for the pieces' values: by slice, or for a correction, whose keys
// are few and each in slices of its own, by slice and hash.
func (w *sweeper) valueProbes(pieces []piece) *probes {
	probes, asked := newProbes(), map[piece]bool{}
	low, high := pieces[0].hash, pieces[len(pieces)-1].hash
	for _, p := range pieces {
		if w.request.changes != nil {
			low, high = p.hash, p.hash
		}
		if probe := (piece{hash: low, start: p.start}); !asked[probe] {
			asked[probe] = true
			probes.add(value.Int(0), stamp(p.start), value.Int(low<<hashBits), value.Int((high+1)<<hashBits-1))
		}
	}
	return probes
}

// addDistinct streams the values in order of hash, which brings each value's rows
// together, and adds it once to every held window that any of them is in.
func (w *sweeper) addDistinct(set int, p *probes) error {
	distinct := w.Distinct[set]
	args := make([]value.Value, len(distinct.Codec))
	hash, seen := int64(-1), map[string][]windows.Span{} // the windows' ends, for each value with that hash
	settle := func() {
		for full, spans := range seen {
			key := []byte(full)
			length := w.Key.Decode(key, nil)
			distinct.Codec.Decode(key[length:], args)
			run := w.heldRuns[full[:length]]
			for _, ends := range windows.Union(spans) {
				for entry := w.heldFrom(run, ends.Start); entry < run[1] && w.held.Span(entry).End <= ends.End; entry++ {
					w.held.State(entry, &w.state)
					w.Layout.AddDistinct(&w.state, distinct.Call, args[0], 1)
				}
			}
		}
		clear(seen)
	}
	err := w.values[set].read(w.c, "read by hash", p, func(row *storedRow) {
		if row.hash != hash {
			settle()
		}
		ends := w.window.Ends(row.slice.Start)
		if hash = row.hash; len(row.values) == 0 || row.values[0].Int() > 0 {
			seen[string(row.key)] = append(seen[string(row.key)], windows.Span{Start: max(ends.First, row.slice.FirstEnd), End: ends.Last})
		}
	})
	settle()
	return err
}

// heldFrom returns the first of a key's held windows that doesn't end before end.
func (w *sweeper) heldFrom(run [2]int, end int64) int {
	return run[0] + sort.Search(run[1]-run[0], func(i int) bool { return w.held.Span(run[0]+i).End >= end })
}
