package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"pgweir/internal/python"
	"pgweir/internal/sql/plan"
)

func newSQL() *cobra.Command {
	return &cobra.Command{
		Use:   "sql JOB.py",
		Short: "Print a PyFlink script's job as SQL",
		Long: "Run a PyFlink script, and print its job as a job file, which runs where there is no Python.\n" +
			"A password that the script doesn't hold in its own text is printed as a ${VARIABLE}.",
		Example:           "  pgweir sql hourly_revenue.py > hourly_revenue.sql",
		Args:              cobra.MatchAll(needs(1, "a script"), cobra.MaximumNArgs(1)),
		ValidArgsFunction: completeJobFiles,
		RunE: func(command *cobra.Command, paths []string) error {
			if !python.IsScript(paths[0]) {
				return usage("sql takes a .py file; %s is taken to be SQL already", paths[0])
			}
			files, err := plan.Read(paths, plan.Options{Context: command.Context(), ScriptOutput: command.ErrOrStderr()})
			if err != nil {
				return err
			}
			defer files.Close()
			script := files.Scripts[paths[0]]
			sql, newVariables, err := script.Portable()
			if err != nil {
				return err
			}
			for _, name := range newVariables {
				command.PrintErrf("note: ${%s} stands for a secret that the script looked up; set it where the SQL runs\n", name)
			}
			if script.HasFunctions() {
				command.PrintErrln("note: the script has Python functions; a job that calls them runs only from the script")
			}
			_, err = fmt.Fprint(command.OutOrStdout(), sql)
			return err
		},
	}
}
