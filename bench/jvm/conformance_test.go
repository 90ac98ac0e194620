//go:build flink

package jvm_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/bench/jvm"
	"pgweir/internal/conformance"
	"pgweir/internal/testenv"
)

const root = "../.."

var (
	only  = flag.String("case", "", "the cases to run, between commas: names under testdata/conformance, or absolute paths")
	write = flag.Bool("write", false, "write the expected files of the chosen cases from Flink's rows")
)

// The ways to run a case. Batch mode drops nothing but has no sessions; for those, streaming with
// no watermark until the end of the input does the same.
var (
	batch    = []string{"execution.runtime-mode=batch"}
	heldBack = []string{"pipeline.auto-watermark-interval=1d"}
	strict   = []string{"kafka:scan.watermark.emit.strategy=on-event"}

	session = regexp.MustCompile(`(?i)\bSESSION\s*\(`)
)

func TestMain(m *testing.M) { testenv.Main(m) }

// TestFlinkConformance shows that the expected files are what real Flink gives, reading real Kafka.
func TestFlinkConformance(t *testing.T) {
	require.False(t, *write && *only == "", "name the case whose expected files are to be written")
	cases, scratch := chosenCases(t), t.TempDir()
	output := func(c conformance.Case, file string) string { return filepath.Join(scratch, c.Name+"-"+file) }

	var plan strings.Builder
	for _, c := range cases {
		topic := testenv.Topic(t, 1)
		testenv.Produce(t, topic, 0, c.Events...)
		for file, mode := range runsOf(c) {
			fmt.Fprintln(&plan, strings.Join(append([]string{
				output(c, file), c.Path(conformance.JobFile), "parallelism.default=1", "jdbc:connector=rows",
				"kafka:topic=" + topic, "kafka:properties.bootstrap.servers=" + strings.Join(testenv.Kafka(t), ","),
				"kafka:scan.bounded.mode=latest-offset",
			}, mode...), "\t"))
		}
	}
	runFlink(t, scratch, plan.String())

	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			for _, file := range []string{conformance.ExpectedFile, conformance.StrictFile} {
				if runsOf(c)[file] == nil {
					continue
				}
				if failure, err := os.ReadFile(output(c, file) + ".error"); err == nil {
					t.Fatalf("Flink failed on the run for %s:\n%s", file, failure)
				}
				rows, err := conformance.ReadRows(output(c, file))
				require.NoError(t, err)
				// A case gets a strict file only where dropping late events changes its rows.
				if *write && (file == conformance.ExpectedFile || c.HasStrict() || c.Check(conformance.ExpectedFile, rows) != nil) {
					content, err := os.ReadFile(output(c, file))
					require.NoError(t, err)
					require.NoError(t, os.WriteFile(c.Path(file), content, 0o644))
					t.Logf("wrote %s", c.Path(file))
				}
				if !*write {
					require.NoError(t, c.Check(file, rows))
				}
			}
		})
	}
}

func chosenCases(t *testing.T) (cases []conformance.Case) {
	all := filepath.Join(root, "testdata", "conformance")
	if *only == "" {
		cases, err := conformance.LoadAll(all)
		require.NoError(t, err)
		return cases
	}
	for dir := range strings.SplitSeq(*only, ",") {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(all, dir)
		}
		c, err := conformance.Load(dir)
		require.NoError(t, err)
		cases = append(cases, c)
	}
	return cases
}

// runsOf returns Flink's settings for each expected file of a case.
func runsOf(c conformance.Case) map[string][]string {
	runs := map[string][]string{conformance.ExpectedFile: batch}
	if session.MatchString(c.Job) {
		runs[conformance.ExpectedFile] = heldBack
	}
	if c.HasStrict() || *write {
		runs[conformance.StrictFile] = strict
	}
	return runs
}

func runFlink(t *testing.T, scratch, plan string) {
	flink, err := jvm.Build(t.Context(), root, "flink", scratch)
	require.NoError(t, err)
	planFile := filepath.Join(scratch, "plan")
	require.NoError(t, os.WriteFile(planFile, []byte(plan), 0o644))
	// The jobs are tiny, so the optimising compiler would cost more than it saves.
	line := flink.Command("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.io.tmpdir="+scratch, "Conformance", planFile)
	said, err := exec.CommandContext(t.Context(), line[0], line[1:]...).CombinedOutput()
	require.NoError(t, err, "%s", said)
}
