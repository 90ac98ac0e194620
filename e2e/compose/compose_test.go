// Package compose tests compose.yaml and the Makefile's targets for it, with no Docker engine.
package compose

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type service struct {
	Image   string
	Build   *struct{ Args map[string]string }
	User    string
	Command []string
	Ports   []string
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// loadServices reads compose.yaml, filling in each ${NAME:-default} as Compose does.
func loadServices(t *testing.T, variables map[string]string) map[string]service {
	t.Helper()
	text := os.Expand(readFile(t, "../../compose.yaml"), func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		return cmp.Or(variables[name], fallback)
	})
	var file struct{ Services map[string]service }
	require.NoError(t, yaml.Unmarshal([]byte(text), &file))
	return file.Services
}

func TestOneServiceBuildsTheImageForAll(t *testing.T) {
	services := loadServices(t, map[string]string{"VERSION": "v1.2.3", "RUN_AS": "501:20"})
	require.Equal(t, "v1.2.3", services["pgweir"].Build.Args["VERSION"])
	require.Equal(t, "501:20", services["pgweir"].User)
	for _, name := range []string{"rides", "job", "aggregation_job"} {
		require.Nil(t, services[name].Build, name)
		require.Equal(t, services["pgweir"].Image, services[name].Image, name)
		require.Equal(t, "501:20", services[name].User, name)
	}
}

func TestPortsAreDistinctAndOnLoopback(t *testing.T) {
	services := loadServices(t, nil)
	require.Empty(t, services["pgweir"].Ports, "a service that holds a port can't be scaled")
	var published []string
	for _, service := range services {
		for _, port := range service.Ports {
			published = append(published, port[:strings.LastIndex(port, ":")])
		}
	}
	require.ElementsMatch(t, []string{"127.0.0.1:5432", "127.0.0.1:9092", "127.0.0.1:8081", "127.0.0.1:8082", "127.0.0.1:8083"}, published)
}

func TestJobsListenOnThePortThatTheHostSees(t *testing.T) {
	for name, variable := range map[string]string{"job": "JOB_PORT", "aggregation_job": "AGGREGATION_JOB_PORT"} {
		job := loadServices(t, map[string]string{variable: "9000"})[name]
		require.Equal(t, []string{"127.0.0.1:9000:9000"}, job.Ports, name)
		require.Contains(t, strings.Join(job.Command, " "), "--http 0.0.0.0:9000", name)
	}
}

func TestAggregationJobShowsTheCurrentHour(t *testing.T) {
	command := loadServices(t, nil)["aggregation_job"].Command
	require.Contains(t, command, "--http")
	topic := testenv.Topic(t, 1)
	job := harness.NewJob(t, strings.Replace(readFile(t, "../.."+command[1]), "'topic' = 'rides'", "'topic' = '"+topic+"'", 1))
	flags := command[2:slices.Index(command, "--http")]
	job.Start(append(flags, "--set=table.exec.source.idle-timeout=0")...) // live rides never leave a topic idle

	ride := fmt.Sprintf(`{"PULocationID":74,"total_amount":10,"tpep_pickup_datetime":%d}`, time.Now().UnixMilli())
	for trips := 1; trips <= 2; trips++ {
		testenv.Produce(t, topic, 0, ride)
		job.Await("SELECT num_trips FROM hourly_revenue", fmt.Sprint(trips))
	}
}

func TestTestsAndComposeUseOneRedpanda(t *testing.T) {
	services := loadServices(t, nil)
	require.Equal(t, services["redpanda"].Image, services["topic"].Image)
	require.Contains(t, readFile(t, "../../internal/testenv/containers.go"), `"`+services["redpanda"].Image+`"`)
}

func TestEveryVariableIsDocumented(t *testing.T) {
	page := readFile(t, "../../docs/compose.md")
	os.Expand(readFile(t, "../../compose.yaml"), func(reference string) string {
		name, _, _ := strings.Cut(reference, ":-")
		require.Contains(t, page, "`"+name+"`")
		return ""
	})
}
