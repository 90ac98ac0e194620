// Package python_test runs PyFlink scripts and users' functions. It needs Python 3.9 or later on the PATH.
package python_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// declarations are the tables events and results, for a job file. Each test's TOPIC fills them in.
const declarations = `
CREATE TABLE events (id INT, k STRING) WITH (
  'connector' = 'kafka', 'topic' = '${TOPIC}', 'properties.bootstrap.servers' = 'kafka:9092', 'format' = 'json');
CREATE TABLE results (id INT, v STRING) WITH ('connector' = 'jdbc', 'table-name' = 'results', 'url' = 'jdbc:postgresql://db/db');
`

// prelude starts a script, in which t_env then knows the tables.
const prelude = `import os, sys, time
from pyflink.table import *
from pyflink.table.expressions import *
from pyflink.table.udf import udf, udtf
t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.execute_sql("""` + declarations + `""")
COPY = "INSERT INTO results SELECT id, k FROM events"
`

// fixture is a job with a topic of its own, which has one partition.
type fixture struct {
	*harness.Job
	t     *testing.T
	topic string
}

// newSQL also makes the test parallel.
func newSQL(t *testing.T, sql string) fixture {
	t.Helper()
	t.Parallel()
	topic := testenv.Topic(t, 1)
	return fixture{harness.NewJob(t, sql, "TOPIC="+topic), t, topic}
}

// newScript is newSQL for a script, which is called job.py.
func newScript(t *testing.T, script string) fixture {
	t.Helper()
	f := newSQL(t, "")
	f.Path = filepath.Join(filepath.Dir(f.Path), harness.Name+".py")
	f.Write(script)
	return f
}

// send sends an event for each key, with ids from 1.
func (f fixture) send(keys ...string) {
	f.t.Helper()
	messages := make([]string, len(keys))
	for i, key := range keys {
		messages[i] = fmt.Sprintf(`{"id":%d,"k":%q}`, i+1, key)
	}
	testenv.Produce(f.t, f.topic, 0, messages...)
}

// reasons lists the dead letters, each as its event's id and its reason.
func (f fixture) reasons() []string {
	f.t.Helper()
	return f.Query(`SELECT convert_from(payload, 'UTF8')::json ->> 'id', reason FROM pgweir.dead_letters ORDER BY 1`)
}

var marker = regexp.MustCompile(`(#|--) here`)

// markedLine returns the place of the line in a script that ends in the comment "here".
func markedLine(script string) string {
	return fmt.Sprintf("job.py:%d: ", 1+strings.Count(script[:marker.FindStringIndex(script)[0]], "\n"))
}
