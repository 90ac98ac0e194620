package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pgweir/internal/display"
	"pgweir/internal/jobgraph"
	"pgweir/internal/rebuild"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate"
	"pgweir/pgstate/result"
)

func newCheck() *cobra.Command {
	var flags jobFlags
	command := &cobra.Command{
		Use:   "check JOB.sql...",
		Short: "Check a job file, and print its graph, plan and tables",
		Long: "Check a job, without connecting to anything. Print how it would run, and the result tables\n" +
			"that its first run would create if they are missing. With --postgres, also say what an edit would do\n" +
			"to the job that has run there: resume, or rebuild, and how far back that reaches.",
		Example:           "  pgweir check hourly_revenue.sql\n  pgweir check tables.sql hourly.sql --set pgweir.emit=on-update",
		Args:              needs(1, "a job file"),
		ValidArgsFunction: completeJobFiles,
		RunE: func(command *cobra.Command, paths []string) error {
			options, err := flags.options()
			if err != nil {
				return err
			}
			options.Offline = true
			job, err := interruptible(command.Context(), func() (*plan.Job, error) { return plan.Load(paths, options) })
			if err != nil {
				return err
			}
			if err := pgstate.CheckLimits(job); err != nil {
				return err
			}
			for _, note := range job.Notes {
				command.PrintErrln("note:", display.Line(note))
			}
			text := fmt.Sprintf("Job %s is valid.\n\n%s\n%s", job.Name, display.Graph(jobgraph.Nodes(job)), job.Explain())
			if ddl := result.DDL(job); len(ddl) > 0 {
				text += "\n-- Created at the first run, if missing:\n" + strings.Join(ddl, "\n") + "\n"
			}
			if _, err := fmt.Fprint(command.OutOrStdout(), text); err != nil || flags.postgres.given == "" {
				return err
			}
			return previewEdit(command, &flags, paths)
		},
	}
	flags.add(command)
	return command
}

// previewEdit plans the job again, with its real addresses, and prints what running it would do.
func previewEdit(command *cobra.Command, flags *jobFlags, paths []string) error {
	job, err := flags.load(paths)
	if err != nil {
		return err
	}
	preview, err := rebuild.Preview(command.Context(), job)
	for line := range strings.Lines("\n" + preview) {
		fmt.Fprintln(command.OutOrStdout(), display.Line(strings.TrimSuffix(line, "\n")))
	}
	return err
}
