//go:build deploy

package tools

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

// These tests need promtool and kubernetes-validate.

func deployed(name string) string { return filepath.Join("..", "..", "deploy", name) }

func readDeployed(t *testing.T, name string) string {
	text, err := os.ReadFile(deployed(name))
	require.NoError(t, err)
	return string(text)
}

func runTool(t *testing.T, tool string, args ...string) string {
	output, err := exec.Command(tool, args...).CombinedOutput()
	require.NoError(t, err, string(output))
	return string(output)
}

func TestKubernetesManifest(t *testing.T) {
	t.Parallel()
	output := runTool(t, "kubernetes-validate", "--strict", deployed("kubernetes.yaml"))
	require.Equal(t, 2, strings.Count(output, "passed for resource"), output)
}

func TestAlertRules(t *testing.T) {
	t.Parallel()
	runTool(t, "promtool", "check", "rules", deployed("alerts.yaml"))
	runTool(t, "promtool", "test", "rules", deployed("alerts_test.yaml"))
}

// Grafana's own types check the dashboard's form, and promtool its queries.
func TestGrafanaDashboard(t *testing.T) {
	t.Parallel()
	text := []byte(readDeployed(t, "dashboard.json"))
	var board dashboard.Dashboard                     //nolint:staticcheck // Grafana before version 12 reads only this schema
	require.Empty(t, board.UnmarshalJSONStrict(text)) // it returns a list of faults, even if it has none
	require.NoError(t, board.Validate())

	var queries struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal(text, &queries))
	rules := "groups:\n- name: panels\n  rules:\n"
	for i, panel := range queries.Panels {
		require.NotEmpty(t, panel.Targets)
		for j, target := range panel.Targets {
			rules += fmt.Sprintf("  - {record: panel_%d_%d, expr: %q}\n", i, j, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	path := filepath.Join(t.TempDir(), "panels.yaml")
	require.NoError(t, os.WriteFile(path, []byte(rules), 0o600))
	runTool(t, "promtool", "check", "rules", path)
}

func TestDeployedFilesNameWhatAJobServes(t *testing.T) {
	d, topic := newDesk(t), testenv.Topic(t, 1)
	d.job(topic, "", windowed(hours, onClose)+`;
		CREATE TABLE relayed (k STRING) WITH ('connector' = 'kafka', 'topic' = '`+testenv.Topic(t, 1)+`', 'format' = 'json');
		INSERT INTO relayed SELECT k FROM events`)
	testenv.Produce(t, topic, 0, event("14:00:00"))
	page := d.start("run", "job.sql", "--http", "0").await(`url=(\S+)`)
	names := regexp.MustCompile(`\b(pgweir|process)_\w+`).FindAllString(readDeployed(t, "alerts.yaml")+readDeployed(t, "dashboard.json"), -1)
	probes := regexp.MustCompile(`path: (/[\w.]+)`).FindAllStringSubmatch(readDeployed(t, "kubernetes.yaml"), -1)
	require.NotEmpty(t, names)
	require.Len(t, probes, 2)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, metrics := get(c, page+"/metrics", "")
		for _, name := range names {
			require.Regexp(c, `\b`+name+`\b`, metrics)
		}
		for _, probe := range probes {
			response, _ := get(c, page+probe[1], "")
			require.Equal(c, 200, response.StatusCode)
		}
	}, patience, poll)
}
