// Package cli is pgweir's command line, one file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"pgweir/internal/syntax"
)

// The exit codes besides 0.
const (
	exitFailure = 1 // something needs a person
	exitUsage   = 2 // the job file or the flags are wrong
)

// usageError is a fault in the flags that only a command can see.
type usageError struct{ error }

func usage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs a command line and returns its exit code.
func Main(ctx context.Context, version string, args []string, stdout, stderr io.Writer) int {
	parsed := false
	root := &cobra.Command{
		Use:              "pgweir",
		Short:            "Run a Flink SQL job file beside Postgres, exactly once",
		Example:          "  pgweir demo\n  pgweir try hourly_revenue.sql rides.csv\n  pgweir run hourly_revenue.sql --http 8081",
		Version:          version,
		SilenceUsage:     true,
		SilenceErrors:    true,
		PersistentPreRun: func(*cobra.Command, []string) { parsed = true },
	}
	root.AddCommand(newDemo(), newCheck(), newTry(), newProduce(), newRun(), newStatus(), newReplay(), newReset(), newTail(), newHealth())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteContextC(ctx)
	_, inFile := errors.AsType[*syntax.Error](err)
	_, inFlags := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case inFile:
		root.PrintErrln(err)
		return exitUsage
	case inFlags || !parsed:
		root.PrintErrf("pgweir: %v\nSee '%s --help'.\n", err, command.CommandPath())
		return exitUsage
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		root.PrintErrln("pgweir: interrupted")
		return exitFailure
	default:
		root.PrintErrln("pgweir:", err)
		return exitFailure
	}
}

func newLog(command *cobra.Command) *slog.Logger {
	return slog.New(slog.NewTextHandler(command.ErrOrStderr(), nil))
}
