// Command pgweir runs a Flink SQL job file beside Postgres, exactly once.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"pgweir/internal/cli"
)

// version is set by make dist and by the Dockerfile.
var version = "development"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, version, os.Args[1:], os.Stdout, os.Stderr))
}
