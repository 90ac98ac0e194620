package cli

import (
	"log/slog"

	"github.com/spf13/cobra"

	"pgweir/internal/demo"
)

func newDemo() *cobra.Command {
	options := demo.Options{HTTP: "127.0.0.1:8081"}
	command := &cobra.Command{
		Use:   "demo",
		Short: "Watch the whole pipeline live, with nothing set up",
		Long: "Start a throwaway Postgres and Kafka broker, send made-up taxi rides of which a fifth are late,\n" +
			"and show rows being published and corrected. Postgres is this machine's, or else is downloaded.\n" +
			"Ctrl-C stops everything and deletes the data.",
		Example: "  pgweir demo\n  pgweir demo --http 9000",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			options.Out = command.OutOrStdout()
			options.AnyPort = !command.Flags().Changed("http")
			options.Log = newLog(command)
			options.JobLog = slog.New(slog.NewTextHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
			return demo.Run(command.Context(), options)
		},
	}
	command.Flags().Var((*httpFlag)(&options.HTTP), "http", "the page's `ADDR`; a bare port is on loopback")
	return command
}
