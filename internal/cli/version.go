package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"pgweir/internal/sql/plan"
	"pgweir/migrations"
)

// commit is set by the linker where Go can't read it from the repository, as in the Dockerfile.
var commit = "unknown"

func newVersion(version string) *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print the version, and the commit that it was built from",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(command.OutOrStdout(), "pgweir %s\ncommit %s\nbuilt with %s for %s/%s\nstored format %d, schema version %d\n",
				version, builtFrom(), runtime.Version(), runtime.GOOS, runtime.GOARCH, plan.FormatVersion, migrations.Latest())
			return err
		},
	}
}

// builtFrom returns the commit that the program was built from.
func builtFrom() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return commit
	}
	settings := map[string]string{"vcs.revision": commit}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["vcs.modified"] == "true" {
		return settings["vcs.revision"] + ", with changes"
	}
	return settings["vcs.revision"]
}
