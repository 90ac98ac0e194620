package engine

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"pgweir/internal/trouble"
	"pgweir/pgstate"
	"pgweir/pgstate/db"
	"pgweir/pgstate/status"
	"pgweir/pgstate/trend"
)

// notices logs what a commit shows that a person should know, but not with every one.
type notices struct {
	log                           *slog.Logger
	rejected, late, refused, unit *rate.Sometimes
	warnings                      []string // of the last report
}

func newNotices(log *slog.Logger) *notices {
	sometimes := func() *rate.Sometimes { return &rate.Sometimes{Interval: repeatEvery} }
	return &notices{log: log, rejected: sometimes(), late: sometimes(), refused: sometimes(), unit: &rate.Sometimes{First: 1}}
}

func (n *notices) consider(report *pgstate.Report) {
	if report.Rejected > 0 {
		n.rejected.Do(func() {
			warn(n.log.With("records", report.Rejected, "reason", db.WithoutValues(report.Reason)), trouble.RecordsRejected)
		})
	}
	if report.Late > 0 {
		n.late.Do(func() { warn(n.log.With("records", report.Late), trouble.RecordsLate) })
	}
	if report.Refused > 0 {
		n.refused.Do(func() {
			warn(n.log.With("rows", report.Refused, "reason", db.WithoutValues(report.RefusalReason)), trouble.RowsRefused)
		})
	}
	if trend.InJanuary1970(report.Watermark) {
		n.unit.Do(func() { n.log.Warn(trend.WrongUnit) })
	}
	n.logChanges(slices.Concat(report.Failing, report.Lapsed))
}

// warn logs a problem with its remedy.
func warn(log *slog.Logger, problem string) { log.Warn(problem, trouble.LogArgs(problem)...) }

// logChanges logs each warning when it begins to hold, and when it ends.
func (n *notices) logChanges(warnings []string) {
	for _, warning := range warnings {
		if !slices.Contains(n.warnings, warning) {
			warn(n.log, warning)
		}
	}
	for _, warning := range n.warnings {
		if !slices.Contains(warnings, warning) {
			n.log.Info("a warning no longer holds", "warning", warning)
		}
	}
	n.warnings = warnings
}

// explainWait logs what status says that the job waits for, until this instance or
// another has published a row.
func (e *Engine) explainWait(ctx context.Context) {
	const firstLook = 3 * time.Second
	var said *status.Job
	for pause := firstLook; ; pause = min(2*pause, repeatEvery) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if e.published.Load() {
			return
		}
		status, err := e.readStatus(ctx)
		switch {
		case err != nil, !slices.Contains([]string{"running", "catching up", "failing"}, status.State):
			// Trouble is logged where it is met.
		case said != nil && status.Published+status.Corrected > said.Published+said.Corrected:
			return
		case said == nil || status.WaitingFor != said.WaitingFor:
			e.log.Info("this run has published nothing yet", "waiting_for", status.WaitingFor)
			said = status
		}
	}
}

func (e *Engine) readStatus(ctx context.Context) (*status.Job, error) {
	observer, err := status.NewObserver(e.job.Postgres)
	if err != nil {
		return nil, err
	}
	defer observer.Close()
	jobs, err := observer.Status(ctx, e.job.Name)
	if err != nil {
		return nil, err
	}
	return &jobs[0], nil
}
