package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// rebuild measures a job that replaces an earlier version of itself, against a fresh run of it. The
// earlier version has another aggregate, so the rebuild writes every result row again.
func (b *bench) rebuild() (findings []finding, err error) {
	w := workload{job: "hourly", data: taxiRides, events: cmp.Or(b.events, 20*million)}
	pgweir, err := b.pgweir()
	if err != nil {
		return nil, err
	}
	var fresh, rebuilt []sample
	for range b.runs {
		first, err := b.runOnce(trial{pgweir, w})
		if err != nil {
			return nil, err
		}
		again, err := b.rebuildOnce(pgweir, w)
		if err != nil {
			return nil, err
		}
		if again.results != first.results {
			return nil, errors.New("the rebuild's rows are not those of a fresh run")
		}
		fresh = append(fresh, first)
		rebuilt = append(rebuilt, again)
	}
	base := medianOf(fresh)
	return []finding{{"hourly, a fresh run", base.against(base)}, {"hourly, rebuilt", medianOf(rebuilt).against(base)}}, nil
}

// rebuildOnce runs the earlier version to the end of the topic, and times the rebuild that follows.
func (b *bench) rebuildOnce(pgweir engine, w workload) (s sample, err error) {
	topic, err := b.preload(w)
	if err != nil {
		return s, err
	}
	db, err := b.freshDatabase(pgweir, w)
	if err != nil {
		return s, err
	}
	defer db.close()
	job, err := os.ReadFile(w.jobFile())
	if err != nil {
		return s, err
	}
	path := filepath.Join(b.scratch, "edited.sql")
	binary := pgweir.command(w, false)[0]
	pgweir.command = func(workload, bool) []string { return []string{binary, "run", path, "--until-end", "--rebuild"} }
	for _, version := range []string{strings.Replace(string(job), "SUM(", "MAX(", 1), string(job)} {
		if err := os.WriteFile(path, []byte(version), 0o600); err != nil {
			return s, err
		}
		p, err := b.launch(pgweir, w, topic, db, false)
		if err != nil {
			return s, err
		}
		s, err = b.timeRun(p, w.events)
		p.stop()
		if err != nil {
			return s, err
		}
	}
	s.results, err = db.digest(b.ctx)
	return s, err
}
