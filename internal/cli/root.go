// Package cli is pgweir's command line, one file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"pgweir/internal/sql/syntax"
)

// The exit codes besides 0.
const (
	exitFailure = 1 // something needs a person
	exitUsage   = 2 // the job file or the flags are wrong
)

// usageError is a fault in the flags that only a command can see.
type usageError struct{ error }

func usage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// withoutPasswords masks the arguments' passwords in a message, which may quote
// one: a URL that has lost its flag is taken for a file or a job's name.
func withoutPasswords(message string, args []string) string {
	for _, arg := range args {
		message = strings.ReplaceAll(message, arg, syntax.Mask(arg))
	}
	return message
}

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
	root.AddCommand(newSQL(), newDemo(), newHealth(), newVersion(version))
	for _, command := range []*cobra.Command{
		newInit(), newCheck(), newTry(), newQuery(), newProduce(), newRun(), newStatus(), newDeadLetters(), newReplay(),
		newAbandon(), newSeek(), newForget(), newReset(), newTail(),
	} {
		root.AddCommand(withBothServers(command))
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	message := withoutPasswords(err.Error(), args)
	_, inFile := errors.AsType[*syntax.Error](err)
	_, inFlags := errors.AsType[usageError](err)
	switch {
	case inFile:
		root.PrintErrln(message)
		return exitUsage
	case inFlags || !parsed:
		root.PrintErrf("pgweir: %s\nSee '%s --help'.\n", message, command.CommandPath())
		return exitUsage
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		root.PrintErrln("pgweir: interrupted")
		return exitFailure
	default:
		root.PrintErrln("pgweir:", message)
		return exitFailure
	}
}

// interruptible gives up on work that takes no context, and leaves it to end with the process.
func interruptible[T any](ctx context.Context, work func() (*T, error)) (*T, error) {
	var result *T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func newLog(command *cobra.Command) *slog.Logger {
	return slog.New(slog.NewTextHandler(command.ErrOrStderr(), nil))
}
