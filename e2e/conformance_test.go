package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/conformance"
	"pgweir/internal/testenv"
)

func TestConformance(t *testing.T) {
	cases, err := conformance.LoadAll("../testdata/conformance")
	require.NoError(t, err)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			conform(t, c, conformance.ExpectedFile, len(c.Events))
		})
		// A run for each third of the events must give the same as one for all.
		t.Run(c.Name+"/resumed", func(t *testing.T) {
			t.Parallel()
			conform(t, c, conformance.ExpectedFile, len(c.Events)/3+1)
		})
		if c.HasStrict() {
			t.Run(c.Name+"/strict", func(t *testing.T) {
				t.Parallel()
				conform(t, c, conformance.StrictFile, len(c.Events), "--set", "pgweir.allowed-lateness=0 s")
			})
		}
	}
}

func conform(t *testing.T, c conformance.Case, expected string, perRun int, flags ...string) {
	t.Helper()
	postgres, topic := testenv.Postgres(t), testenv.Topic(t, 1)
	for events := c.Events; len(events) > 0; events = events[min(perRun, len(events)):] {
		testenv.Produce(t, topic, 0, events[:min(perRun, len(events))]...)
		run := exec.CommandContext(t.Context(), testenv.Binary(t), append([]string{"run", c.Path(conformance.JobFile), "--until-end"}, flags...)...)
		run.Env = append(run.Environ(), "TOPIC="+topic, "KAFKA_BROKERS="+strings.Join(testenv.Kafka(t), ","), "JDBC_URL="+postgres)
		output, err := run.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	rows, err := conformance.ReadTable(t.Context(), postgres, conformance.ResultTable)
	require.NoError(t, err)
	require.NoError(t, c.Check(expected, rows))
}
