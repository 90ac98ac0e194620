package python_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
)

// startOn starts a command that needs no server, on a script.
func startOn(t *testing.T, command, script string, env ...string) *harness.Process {
	t.Helper()
	path := filepath.Join(t.TempDir(), "job.py")
	require.NoError(t, os.WriteFile(path, []byte(script), 0o600))
	return harness.Start(t, env, command, path)
}

func TestScriptIsStoppedWhereItWaits(t *testing.T) {
	t.Parallel()
	const cleanUp = "\nprint('cleaned up')"
	for name, c := range map[string]struct {
		script  string
		inserts int
	}{
		"wait":         {"try:\n  t_env.execute_sql(COPY).wait()\nfinally:\n  print('cleaned up')", 1},
		"job's result": {"t_env.execute_sql(COPY).get_job_client().get_job_execution_result().result()" + cleanUp, 1},
		"sleep":        {"t_env.execute_sql(COPY)\ntime.sleep(1e6)" + cleanUp, 1},
		"input":        {"t_env.execute_sql(COPY)\ninput()" + cleanUp, 1},
		"busy loop":    {"t_env.execute_sql(COPY)\nwhile True: pass", 1},
		"event":        {"import threading\nt_env.execute_sql(COPY)\nthreading.Event().wait()" + cleanUp, 1},
		"retry loop":   {"while True:\n  t_env.execute_sql(COPY).wait()", 1},
		"polling":      {"t_env.execute_sql(COPY)\nwhile True:\n  t_env.execute_sql('SHOW JOBS')\n  time.sleep(60)", 1},
		"two waits":    {"t_env.execute_sql(COPY).wait()\ntime.sleep(1e6)\nt_env.execute_sql(COPY + ' WHERE id > 1').wait()" + cleanUp, 2},
		"helper":       {"def run(n):\n  t_env.execute_sql(f'{COPY} WHERE id > {n}').wait()\nrun(1)\nrun(2)" + cleanUp, 2},
		"list of jobs": {"def a(): t_env.execute_sql(COPY).wait()\ndef b(): t_env.execute_sql(COPY + ' ').wait()\nfor job in globals()['a'], globals()['b']: job()", 2},
		"slow between": {"t_env.execute_sql(COPY)\nimport threading\nthreading.Event().wait(1.5)\nt_env.execute_sql(COPY + ' WHERE id > 1')", 2},
		"exit":         {"t_env.execute_sql(COPY)\nsys.exit(0)", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			process := startOn(t, "sql", prelude+c.script).Exits(0)
			require.Equal(t, c.inserts, strings.Count(process.Output(), "INSERT INTO"))
			require.NotContains(t, process.Log(), "cleaned up")
		})
	}
}

func TestSignalEndsAScriptThatNeverSubmits(t *testing.T) {
	t.Parallel()
	process := startOn(t, "sql", "import time\nprint('waiting')\ntime.sleep(1e6)")
	process.AwaitLog("waiting")
	process.Signal(syscall.SIGTERM)
	process.Exits(1, "interrupted")
}

func TestErrorsGiveTheScriptsLine(t *testing.T) {
	t.Parallel()
	const events = "t_env.from_path('events')"
	for want, body := range map[string]string{
		"unknown column idd":                           "table = 'events'\n  ddl = f'''\n    INSERT INTO results\n    SELECT idd, k -- here\n    FROM {table}\n  '''\n  t_env.execute_sql(ddl)",
		"unknown column key":                           "(" + events + "\n    .where(col('key') == 'a') # here\n    .select(col('id'), col('k'))\n    .execute_insert('results'))",
		"unknown table evens":                          "t_env.from_path('evens').print_schema() # here",
		"from_source belongs to the DataStream API":    "from pyflink.datastream import StreamExecutionEnvironment as E\n  E.get_execution_environment().from_source(1) # here",
		"write CREATE TABLE ... WITH ('connector' = '": "from pyflink.datastream.connectors.kafka import KafkaSource\n  KafkaSource.builder() # here",
		"to_data_stream belongs to the DataStream API": "StreamTableEnvironment.create().to_data_stream(" + events + ") # here",
		"MapFunction belongs to the DataStream API":    "from pyflink.datastream.functions import MapFunction\n  class Mine(MapFunction): pass\n  Mine() # here",
		"Table.to_pandas is not supported":             events + ".to_pandas() # here",
		"has no truth value":                           "col('id') > 1 and col('id') < 3 # here",
		"Table.distinct can't take these arguments":    events + ".distinct(1) # here",
		"expressions written as strings":               events + ".select('id, k') # here",
		"both sides of the join have id, k":            events + ".join(" + events + ") # here",
		"the script exited with 3":                     "sys.exit(3) # here",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			script := prelude + "try:\n  " + body + "\nexcept Exception:\n  print('swallowed')\nt_env.execute_sql(COPY)"
			process := startOn(t, "check", script, "TOPIC=events").Exits(2, markedLine(script), want)
			require.NotContains(t, process.Log(), "swallowed")
		})
	}
}

func TestFailuresOfPython(t *testing.T) {
	t.Parallel()
	startOn(t, "check", "x = 1\ndef f(:").Exits(2, "job.py:2: SyntaxError")
	startOn(t, "check", "\nimport no_such_module").Exits(2, "job.py:2: ModuleNotFoundError")
	startOn(t, "check", "import os\nos._exit(7)").Exits(2, "exit status 7")
	startOn(t, "check", "print('hello')").Exits(2, "hello", "job.py: the job has no INSERT")
	startOn(t, "check", "", "PATH=").Exits(2, "needs Python", "pgweir sql JOB.py")
}

func TestRuntimeSettingsHaveNoEffect(t *testing.T) {
	t.Parallel()
	process := startOn(t, "check", prelude+`
from pyflink.common import Configuration, Duration, RestartStrategies, Types, WatermarkStrategy
from pyflink.datastream import CheckpointingMode, RuntimeExecutionMode, StreamExecutionEnvironment, TimeCharacteristic
from pyflink.datastream.connectors import FlinkKafkaConsumer
from pyflink.datastream.state_backend import HashMapStateBackend
config = Configuration().set_string("pipeline.name", "named").set_integer("rest.port", 8081)
env = StreamExecutionEnvironment.get_execution_environment(config)
env.set_runtime_mode(RuntimeExecutionMode.STREAMING).enable_checkpointing(1000, CheckpointingMode.EXACTLY_ONCE)
env.get_checkpoint_config().set_checkpoint_timeout(60000)
env.set_state_backend(HashMapStateBackend())
env.set_restart_strategy(RestartStrategies.fixed_delay_restart(3, 1000))
env.add_jars("file:///missing.jar")
WatermarkStrategy.for_bounded_out_of_orderness(Duration.of_seconds(5)).with_timestamp_assigner(lambda event, at: at)
t_env.get_config().set("pipeline.jars", "file:///a.jar;file:///b.jar")
t_env.get_config().get_configuration().set_boolean("python.fn-execution.memory.managed", True)
print(t_env.list_tables())
t_env.execute_sql(COPY)
env.execute()
`, "TOPIC=events").Exits(0)
	require.Contains(t, process.Output(), "Job named is valid")
}

func TestSecretsStayOutOfSight(t *testing.T) {
	const fromEnvironment, fromFile, inQuery = "hunter2-env", "hunter2-file", "hunter2-query"
	f := newScript(t, prelude+`
def table(name, password):
    ddl = f"""CREATE TABLE {name} WITH ('table-name' = '{name}', 'username' = 'u', 'password' = '{password}') LIKE results"""
    print(ddl)
    t_env.execute_sql(ddl)
    t_env.execute_sql(f"INSERT INTO {name} SELECT id, k FROM events WHERE k <> '{os.environ['API_TOKEN']}'")
table("a", os.environ["DB_LOGIN"])
table("b", open(__file__ + ".secret").read())
table("c", "in-the-script")
print("calling with", os.environ["API_TOKEN"])
`)
	require.NoError(t, os.WriteFile(f.Path+".secret", []byte(fromFile), 0o600))
	job := f.With("DB_LOGIN="+fromEnvironment, "API_TOKEN="+inQuery)
	f.send("kept", inQuery)
	printed := job.Command("sql", f.Path).Exits(0, "${PGWEIR_SECRET_1} stands for a secret")
	for _, want := range []string{"'${DB_LOGIN}'", "'${PGWEIR_SECRET_1}'", "'in-the-script'", "'${API_TOKEN}'"} {
		require.Contains(t, printed.Output(), want)
	}
	checked := job.Command("check", f.Path).Exits(0)
	ran := job.RunToEnd()
	f.Expect("TABLE a", "1|kept")
	stored := f.Value("SELECT jobs::text FROM pgweir.jobs")
	require.NotContains(t, printed.Output()+printed.Log()+checked.Output()+ran.Log()+stored, "hunter2")
	require.NotContains(t, checked.Output()+ran.Log()+stored, "in-the-script")
}

// The printed SQL is the same job, so it resumes where the script stopped.
func TestPrintedSQLResumesTheScriptsJob(t *testing.T) {
	f := newScript(t, prelude+`t_env.from_path("events").group_by(col("k")).select(col("id").sum.cast("INT"), col("k")).execute_insert("results")`)
	f.send("a", "a")
	f.RunToEnd()
	sql := f.Command("sql", f.Path).Exits(0).Output()
	f.Path = strings.TrimSuffix(f.Path, ".py") + ".sql"
	f.Write(sql)
	f.send("a")
	f.With("PATH=").RunToEnd()
	f.Expect("TABLE results", "4|a")
}
