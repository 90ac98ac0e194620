package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"pgweir/internal/engine"
)

const acceptChangeHelp = "apply an edit before the GROUP BY from now on"

func newRun() *cobra.Command {
	var flags jobFlags
	var options engine.Options
	command := &cobra.Command{
		Use:   "run JOB.sql...",
		Short: "Run a job, or resume it where it stopped",
		Long: "Run a job, or resume it where it stopped. Several files are read as one.\n" +
			"Start it again elsewhere to share the work. SIGTERM commits and exits.",
		Example: "  pgweir run hourly_revenue.sql\n" +
			"  pgweir run tables.sql hourly.sql --kafka localhost:9092 --postgres postgres://localhost/taxi --until-end",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			job, err := flags.load(paths)
			if err != nil {
				return err
			}
			engine.LimitMemory()
			options.Log = newLog(command)
			running, err := engine.New(job, options)
			if err != nil {
				return err
			}
			totals, err := running.Run(command.Context())
			if err != nil || !totals.Finished {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s: %d records read: %s; %d rows published, %d corrected, %d refused\n",
				job.Name, totals.Records, outcomes(totals), totals.Published, totals.Corrected, totals.Refused)
			return err
		},
	}
	flags.add(command)
	command.Flags().BoolVar(&options.UntilEnd, "until-end", false, "read what is there now, publish every window, and exit")
	command.Flags().BoolVar(&options.AcceptChange, "accept-change", false, acceptChangeHelp)
	return command
}

func outcomes(totals engine.Totals) string {
	return fmt.Sprintf("%d counted, %d filtered, %d late, %d rejected", totals.Counted, totals.Filtered, totals.Late, totals.Rejected)
}
