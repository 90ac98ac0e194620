package groupby

import (
	"cmp"
	"errors"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/operator/groupstore"
	"pgweir/internal/sql/aggregate"
	"pgweir/windows"
)

// sweeper combines stored slices into windows, one key at a time.
type sweeper struct {
	*groupBy
	request *request

	// loaded has an entry for each stored slice of a key. The entry's span is the slice's
	// start and the first window that it counts in.
	loaded      *groups.Table
	loadedBytes int
	slices      []storedSlice
	distinct    *distinctReader // nil unless the operator has overlapping

	run       []storedSlice // one key's, in order of time
	registers []aggregate.State
	slider    windows.Slider
	scratch   aggregate.State
}

type storedSlice struct {
	hash, start int64
	entry       int32
	isNew       bool // the changes that are being applied have made it
}

// beforeAllSlices is the start of an empty slice that stands for a key which has changed.
const beforeAllSlices = windows.MinTime - 1

var errTooLarge = errors.New("the request has too much state to hold")

// sweep serves a request.
func (g *groupBy) sweep(r *request) error {
	if len(r.ranges) == 0 {
		return nil
	}
	w := &sweeper{groupBy: g, request: r}
	w.loaded = groups.NewTable(g.state.Layout, true, &w.loadedBytes)
	w.slider.Accumulator = w
	switch err := w.load(); {
	case errors.Is(err, errTooLarge):
		for _, half := range r.halves(g.Window) {
			if err := g.sweep(half); err != nil {
				return err
			}
		}
		return nil
	case err != nil:
		return err
	default:
		return w.publish()
	}
}

// load reads the request's rows, and sorts them by hash, key and time.
func (w *sweeper) load() error {
	table := w.state.Groups
	scan := table.NewScan()
	var scanned []*hashRange // for each range of the scan
	for _, wanted := range w.request.ranges {
		for _, extent := range w.extents(wanted.ends) {
			for _, slice := range operator.SlicesWithin(w.request.slices, extent) {
				table.AddGroups(scan, slice.Start, wanted.low, wanted.high)
				scanned = append(scanned, wanted)
			}
		}
		for _, changed := range wanted.changed {
			w.add(wanted.low, changed.key, groupstore.WholeScope(beforeAllSlices))
		}
	}
	var shared windows.Span
	if !w.out.ReadsMembers() {
		shared = w.request.sharedTime(w.Window)
	}
	totals := map[string]int{} // for each key, the number of the slice that adds up the shared time
	stored := w.state.Layout.NewState()
	err := table.Scan(scan, func(row *groupstore.Entry) {
		isShared := shared.Start <= row.Scope.ID && row.Scope.ID < shared.End && row.Scope.FirstEnd <= shared.End
		number, known := totals[string(row.Key)]
		if !isShared || !known {
			number = w.add(row.Hash, row.Key, row.Scope)
			w.loadedBytes += table.TextBytes(row)
		}
		if isShared && !known {
			totals[string(row.Key)] = number
			w.loaded.SetSpan(number, windows.Span{Start: row.Scope.ID, End: windows.MinTime})
		}
		w.slices[number].isNew = w.slices[number].isNew && scanned[row.Range].isNew(row)
		w.state.Layout.Load(&stored, row.Partials)
		w.loaded.State(number, &w.scratch)
		w.state.Layout.Merge(&w.scratch, &stored)
	}, w.checkRoom)
	if err != nil {
		return err
	}
	slices.SortFunc(w.slices, func(a, b storedSlice) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return cmp.Or(w.compareKeys(a, b), cmp.Compare(a.start, b.start))
	})
	if w.overlapping != nil {
		w.distinct, err = w.overlapping.read(w.request, w.slices)
	}
	return err
}

func (w *sweeper) add(hash int64, key []byte, scope groupstore.Scope) (number int) {
	const sliceBytes = 24
	entry := w.loaded.Append(key)
	w.loaded.SetSpan(entry, windows.Span{Start: scope.ID, End: scope.FirstEnd})
	w.slices = append(w.slices, storedSlice{hash: hash, start: scope.ID, entry: int32(entry), isNew: true})
	w.loadedBytes += sliceBytes
	return entry
}

// isNew reports whether a stored row was made by the changes that are being applied.
func (r *hashRange) isNew(row *groupstore.Entry) bool {
	changed := r.findKey(row.Key)
	if changed == nil {
		return false
	}
	_, found := slices.BinarySearch(changed.newSlices, row.Scope.ID)
	return found
}

func (w *sweeper) checkRoom() error {
	// The registers take as much again.
	if w.loadedBytes > budget.Working/2 && w.request.halves(w.Window) != nil {
		return errTooLarge
	}
	return nil
}

func (w *sweeper) compareKeys(a, b storedSlice) int {
	return w.loaded.CompareKeys(int(a.entry), int(b.entry))
}

func (w *sweeper) publish() error {
	ranges := w.request.ranges
	for sameHash := range operator.Runs(w.slices, func(a, b storedSlice) bool { return a.hash == b.hash }) {
		for ranges[0].high < sameHash[0].hash {
			ranges = ranges[1:]
		}
		for w.run = range operator.Runs(sameHash, func(a, b storedSlice) bool { return w.compareKeys(a, b) == 0 }) {
			if err := w.sweepKey(ranges[0].ends, len(w.run) == len(sameHash)); err != nil {
				return err
			}
		}
		if err := w.out.Pause(); err != nil {
			return err
		}
	}
	return nil
}

// sweepKey publishes one key's row in each wanted window. If the key is alone with its hash,
// each row is a whole origin, and the output may pause after it.
func (w *sweeper) sweepKey(wanted []windows.Ends, alone bool) error {
	origin := operator.Origin{Hash: w.run[0].hash, Key: w.loaded.Key(nil, int(w.run[0].entry))}
	// A window from which all of a key's rows have been taken back has none of its slices.
	mayBeEmptied := w.Retracts && w.run[0].start == beforeAllSlices
	for len(w.registers) < windows.Registers(len(w.run)) {
		w.registers = append(w.registers, w.state.Layout.NewState())
	}
	var partlyLate []int
	for i := range w.run {
		if w.firstEnd(i) != windows.MinTime {
			partlyLate = append(partlyLate, i)
		}
	}
	w.slider.Reset()
	distinct := w.distinct.of(origin.Key)

	first, after := 0, 0 // the window's slices in the run
	lastOld := -1        // the last slice before after that isn't new
	for _, ends := range wanted {
		for end := ends.First; end <= ends.Last; end += w.Window.Stride() {
			origin.Span = windows.Span{Start: w.Window.Start(end), End: end}
			for first < len(w.run) && w.run[first].start < origin.Start {
				first++
			}
			for ; after < len(w.run) && w.run[after].start < end; after++ {
				if !w.run[after].isNew {
					lastOld = after
				}
			}
			if first == after && !mayBeEmptied {
				if first == len(w.run) {
					return nil
				}
				end = w.Window.EndAfter(w.run[first].start) - w.Window.Stride()
				continue
			}
			if w.request.again && w.Timeline.IsFinal(origin.Span) {
				continue
			}
			w.slider.Slide(first, after)
			for _, i := range partlyLate {
				if first <= i && i < after && w.firstEnd(i) <= end {
					w.mergeSlice(windows.Total, i)
				}
			}
			origin.Replaces = w.request.again && lastOld >= first
			if w.request.again {
				w.out.Withdraw(origin)
			}
			w.emit(origin, &w.registers[windows.Total], distinct.at(end), w.startsOf(first, after)...)
			if alone {
				if err := w.out.Pause(); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// startsOf returns the starts of some slices of the run, if members are to be read from them.
func (w *sweeper) startsOf(first, after int) (starts []int64) {
	if !w.out.ReadsMembers() {
		return nil
	}
	for _, slice := range w.run[first:after] {
		starts = append(starts, slice.start)
	}
	return slices.Compact(starts)
}

// firstEnd returns the first window that a slice of the run counts in.
func (w *sweeper) firstEnd(i int) int64 { return w.loaded.Span(int(w.run[i].entry)).End }

func (w *sweeper) mergeSlice(register, i int) {
	w.loaded.State(int(w.run[i].entry), &w.scratch)
	w.state.Layout.Merge(&w.registers[register], &w.scratch)
}

// Clear, AddSlice and AddRegister make the sweeper a windows.Accumulator.
func (w *sweeper) Clear(register int) { w.registers[register].Clear() }

// AddSlice keeps a slice that counts in only some of its windows out of the running totals.
func (w *sweeper) AddSlice(register, i int) {
	if w.firstEnd(i) == windows.MinTime {
		w.mergeSlice(register, i)
	}
}

func (w *sweeper) AddRegister(register, other int) {
	w.state.Layout.Merge(&w.registers[register], &w.registers[other])
}
