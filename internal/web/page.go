package web

import (
	"context"
	"net/http"
	"time"

	"pgweir/internal/display"
	"pgweir/internal/jobgraph"
	"pgweir/pgstate/status"
)

// snapshot is the job as Postgres has it, so with the work of all its instances.
type snapshot struct {
	Status    *status.Job       `json:"status"`
	Timelines []status.Timeline `json:"timelines"`
}

// page is all that the page shows, apart from result rows and what is set aside.
type page struct {
	Name     string            `json:"name"`
	Plan     string            `json:"plan"`
	Graph    []jobgraph.Node   `json:"graph"`
	Tables   []string          `json:"tables"` // the sinks whose rows can be shown
	Now      int64             `json:"now"`    // seconds since 1970
	History  []sample          `json:"history"`
	Snapshot reading[snapshot] `json:"snapshot"`
	Verdict  verdict           `json:"verdict"`
	Holder   *holder           `json:"holder"`
	Rebuild  string            `json:"rebuild"` // how far one has come, in words
}

func (s *Server) readSnapshot(ctx context.Context) (*snapshot, error) {
	jobs, err := s.observer.Status(ctx, s.job.Name)
	if err != nil {
		return nil, err
	}
	timelines, err := s.observer.Timelines(ctx, s.job.Name)
	return &snapshot{Status: &jobs[0], Timelines: timelines}, err
}

func (s *Server) servePage(w http.ResponseWriter, _ *http.Request) {
	p := page{Name: s.job.Name, Plan: s.job.Explain(), Graph: jobgraph.Nodes(s.job), Tables: []string{}, Snapshot: s.snapshot.get(browserPatience)}
	for _, sink := range s.job.Sinks {
		if sink.Table != nil {
			p.Tables = append(p.Tables, sink.Name)
		}
	}
	now := time.Now()
	p.Now = now.Unix()
	p.History = s.history.samples(now)
	p.Verdict = judge(p.Snapshot, s.health())
	if seen := p.Snapshot.Value; seen != nil && !p.Verdict.Stale {
		p.Holder = findHolder(s.job, seen.Status, s.load.recent(now))
		if seen.Status.Rebuild != nil {
			p.Rebuild = display.Rebuild(seen.Status.Rebuild)
		}
	}
	writeJSON(w, p)
}
