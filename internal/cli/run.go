package cli

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"pgweir/internal/engine"
	"pgweir/internal/rebuild"
	"pgweir/internal/sql/plan"
	"pgweir/internal/web"
	"pgweir/pgstate"
)

const acceptChangeHelp = "apply an edit before the GROUP BY from now on"

type runFlags struct {
	jobFlags
	engine engine.Options
	http   httpFlag
	hosts  []string

	rebuild bool
}

func newRun() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "run JOB.sql...",
		Short: "Run a job, or resume it where it stopped",
		Long: "Run a job, or resume it where it stopped. Several files are read as one.\n" +
			"Start it again elsewhere to share the work. SIGTERM commits and exits.",
		Example: "  pgweir run hourly_revenue.sql --http 8081\n" +
			"  pgweir run tables.sql hourly.sql --kafka localhost:9092 --postgres postgres://localhost/taxi --until-end",
		Args:              needs(1, "a job file"),
		ValidArgsFunction: completeJobFiles,
		RunE: func(command *cobra.Command, paths []string) error {
			job, err := flags.load(paths)
			if err != nil {
				return err
			}
			totals, err := flags.run(command, job, paths)
			if err == nil && !totals.Finished && flags.engine.UntilEnd {
				newLog(command).Warn("stopped before the end; the next run resumes from here", "job", job.Name)
			}
			if err != nil || !totals.Finished {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s: %d records read: %s; %d rows published, %d corrected, %d refused%s\n",
				job.Name, totals.Records, outcomes(totals), totals.Published, totals.Corrected, totals.Refused, overdue(totals))
			return err
		},
	}
	flags.add(command)
	command.Flags().BoolVar(&flags.engine.UntilEnd, "until-end", false, "read what is there now, publish every window, and exit")
	command.Flags().BoolVar(&flags.engine.AcceptChange, "accept-change", false, acceptChangeHelp)
	command.Flags().BoolVar(&flags.rebuild, "rebuild", false, "compute an edited job from its sources, while the old one goes on serving")
	command.Flags().Var(&flags.http, "http", "serve the page, /metrics and /healthz on `ADDR`; a bare port is on loopback")
	command.Flags().StringSliceVar(&flags.hosts, "http-host", nil, "a domain `NAME` that the page also answers to")
	return command
}

func (f *runFlags) run(command *cobra.Command, job *plan.Job, paths []string) (totals engine.Totals, err error) {
	engine.LimitMemory(job)
	progress := newCatchUp(command.ErrOrStderr())
	defer progress.close()
	var page *web.Server
	if f.http != "" {
		page, err = web.Listen(string(f.http), f.hosts, job, progress.log)
		if err != nil {
			return totals, err
		}
		defer page.Close()
	}
	// A Postgres source's lag is bytes of WAL, most of which may be other tables'.
	inRecords := !slices.ContainsFunc(job.Sources, func(table *plan.Source) bool { return table.CDC != nil })
	f.engine.Log = progress.log
	showProgress := func(report *pgstate.Report) {
		if inRecords {
			progress.committed(report, time.Now())
		}
	}
	f.engine.OnCommit = func(report *pgstate.Report) {
		showProgress(report)
		if page != nil {
			page.Committed(report)
		}
	}
	running, err := engine.New(job, f.engine)
	if err != nil {
		return totals, err
	}
	var rebuilding atomic.Bool
	rebuilding.Store(f.rebuild)
	if page != nil {
		page.Serve(func() error {
			if rebuilding.Load() {
				return nil // the process is at work, though the job that it is to run has yet to commit
			}
			return running.Health()
		})
		progress.log.Info("serving the page, /metrics and /healthz", "url", page.URL())
	}
	if f.rebuild {
		options := rebuild.Options{Options: f.engine, Replan: func() (*plan.Job, error) { return f.load(paths) }}
		options.OnCommit = showProgress
		err := rebuild.Run(command.Context(), job, options)
		if command.Context().Err() != nil {
			progress.log.Info("stopped; the same command resumes an unfinished rebuild, and pgweir abandon gives it up", "job", job.Name)
			return totals, nil
		}
		if err != nil {
			return totals, err
		}
		rebuilding.Store(false)
	}
	return running.Run(command.Context())
}

// overdue is the end of the summary, if any record came late and was counted.
func overdue(totals engine.Totals) string {
	if totals.Overdue == 0 {
		return ""
	}
	return fmt.Sprintf("; %d of the counted records came after their window had closed", totals.Overdue)
}

func outcomes(totals engine.Totals) string {
	return fmt.Sprintf("%d counted, %d filtered, %d late, %d rejected", totals.Counted, totals.Filtered, totals.Late, totals.Rejected)
}
