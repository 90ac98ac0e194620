package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

const throughputHeader = `| Workload | Events | Result rows | Engine | Events/s | pgweir is | CPU ns/event | With Postgres | Peak MB |
|---|--:|--:|---|--:|--:|--:|--:|--:|`

// An entrant is an engine in a race, with one of its tunings.
type entrant struct {
	trial
	label string
	runs  []sample
	err   error // why it dropped out
}

// entrants returns the ways in which the chosen engines can run a workload.
func (b *bench) entrants(w workload) (entrants []*entrant) {
	for _, e := range b.engines {
		switch {
		case e.name != pgweirName && w.pgweirOnly, e.name == streamsName && !w.streams:
		case e.name == flinkName && len(w.tunings) > 0:
			for _, t := range w.tunings {
				tuned := w
				tuned.flink = slices.Concat(w.flink, t.settings)
				entrants = append(entrants, &entrant{trial: trial{e, tuned}, label: e.name + ", " + t.name})
			}
		default:
			entrants = append(entrants, &entrant{trial: trial{e, w}, label: e.name})
		}
	}
	return entrants
}

// race runs a workload on every engine that has it, in turns, and prints their lines. An engine that
// fails drops out, and the others go on. The ratio is pgweir's speed over that of Flink's fastest
// tuning, or zero unless both finished with the same rows.
func (b *bench) race(w workload) (ratio float64, failures error) {
	w.events = cmp.Or(b.events, w.events)
	entrants := b.entrants(w)
	for range b.runs {
		for _, e := range entrants {
			if e.err != nil {
				continue
			}
			var s sample
			s, e.err = b.runOnce(e.trial)
			e.runs = append(e.runs, s)
		}
	}

	var first *entrant // to finish; the others must have its rows
	var ours, flinks float64
	for _, e := range entrants {
		if e.err != nil {
			fmt.Printf("| %s | | | %s | failed |\n", w.name, e.label)
			failures = errors.Join(failures, e.err)
			continue
		}
		first = cmp.Or(first, e)
		s := medianOf(e.runs)
		verdict := ""
		switch {
		case slices.ContainsFunc(e.runs, func(run sample) bool { return run.results != first.runs[0].results }) && !w.rowsVary:
			verdict = "other rows"
			failures = errors.Join(failures, fmt.Errorf("the rows of %s differ from the first run of %s; see the databases pgweir_bench_*", e.label, first.label))
		case e.engine.name == pgweirName:
			ours = s.rate()
		case ours > 0:
			verdict = fmt.Sprintf("%.1fx", ours/s.rate())
			if e.engine.name == flinkName {
				flinks = max(flinks, s.rate())
			}
		}
		fmt.Printf("| %s | %s | %s | %s | %s | %s | %s | %s | %d |\n", w.name, count(s.events), count(s.results.rows), e.label,
			count(s.rate()), verdict, count(s.perEvent(s.engineCPU)), count(s.perEvent(s.totalCPU)), s.peak/million)
	}
	if flinks == 0 {
		return 0, failures
	}
	return ours / flinks, failures
}

// A standing is how many times faster than Flink pgweir ran a workload.
type standing struct {
	name  string
	ratio float64
}

// summarize describes the standings of a suite, of which there must be some.
func summarize(standings []standing) string {
	var logs float64
	for _, s := range standings {
		logs += math.Log(s.ratio)
	}
	worst := slices.MinFunc(standings, func(a, b standing) int { return cmp.Compare(a.ratio, b.ratio) })
	return fmt.Sprintf("over the %d workloads that both engines finished with equal tables, the geometric mean is %.1fx, and the worst is %s at %.1fx",
		len(standings), math.Exp(logs/float64(len(standings))), worst.name, worst.ratio)
}
