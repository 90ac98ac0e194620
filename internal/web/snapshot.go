package web

import (
	"context"
	"errors"
	"sync"
	"time"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/status"
)

const (
	// However many browsers and scrapers ask, Postgres is read once in this long.
	freshFor    = 400 * time.Millisecond
	readTimeout = 2 * time.Second
	shownRows   = 10
	shownAside  = 5
)

// page is all that the page shows.
type page struct {
	Name      string              `json:"name"`
	Plan      string              `json:"plan"`
	Now       int64               `json:"now"`       // epoch milliseconds
	Unhealthy string              `json:"unhealthy"` // this instance's trouble
	Error     string              `json:"error"`     // why something below is missing
	Status    *status.Job         `json:"status"`
	Timelines []status.Timeline   `json:"timelines"`
	Results   []*status.Rows      `json:"results"`
	Letters   []status.LetterText `json:"letters"`
	History   []sample            `json:"history"`
}

// cached is a value that is made again once it is stale.
type cached[T any] struct {
	mutex sync.Mutex
	at    time.Time
	value T
}

func (c *cached[T]) get(read func(context.Context) T) T {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if time.Since(c.at) > freshFor {
		ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
		defer cancel()
		c.value = read(ctx)
		c.at = time.Now()
	}
	return c.value
}

// snapshots reads the job from Postgres, so the page shows all its instances' work.
type snapshots struct {
	job      *plan.Job
	observer *status.Observer

	summary, whole cached[page]
}

// status returns a page that has only the job's status, or the reason why not.
func (s *snapshots) status() page {
	return s.summary.get(func(ctx context.Context) page {
		jobs, err := s.observer.Status(ctx, s.job.Name)
		if err != nil {
			return page{Error: err.Error()}
		}
		return page{Status: &jobs[0]}
	})
}

func (s *snapshots) page() page {
	return s.whole.get(func(ctx context.Context) page {
		p := s.status()
		p.Name = s.job.Name
		p.Plan = s.job.Explain()
		if p.Status == nil {
			return p
		}
		var errs [2]error
		p.Timelines, errs[0] = s.observer.Timelines(ctx, p.Status)
		p.Letters, errs[1] = s.observer.NewestLetters(ctx, p.Name, shownAside)
		failure := errors.Join(errs[:]...)
		for _, sink := range s.job.Sinks {
			if sink.Table == nil {
				continue
			}
			rows, err := s.observer.NewestRows(ctx, sink, shownRows)
			failure = errors.Join(failure, err)
			if err == nil {
				p.Results = append(p.Results, rows)
			}
		}
		if failure != nil {
			p.Error = failure.Error()
		}
		return p
	})
}
