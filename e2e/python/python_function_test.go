package python_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

// withFunction is a script that declares the Python function f, which gives a STRING, and inserts a query's rows.
func withFunction(definition, query string) string {
	return prelude + definition + "\nt_env.create_temporary_function('f', udf(f, result_type='STRING'))\n" +
		`t_env.execute_sql("""INSERT INTO results ` + query + `""")`
}

const callForEach = "SELECT id, f(k) FROM events"

func TestFailingCallSetsOnlyItsRowAsideUntilItIsMended(t *testing.T) {
	script := withFunction("def f(k):\n  print('called')\n  return {'a': 'A', 'b': 7}[k] # here", callForEach)
	f := newScript(t, script)
	f.send("a", "b", "c", "a")
	f.RunToEnd()
	f.Expect("TABLE results", "1|A", "4|A")
	reasons := f.reasons()
	require.Len(t, reasons, 2)
	require.Contains(t, reasons[0], "2|function f: it returned a Python int that doesn't fit STRING")
	require.Contains(t, reasons[1], markedLine(script)+"KeyError: 'c'")

	f.Write(withFunction("def f(k): return k.upper()", callForEach))
	f.Command("replay", f.Path).Exits(0)
	f.Expect("TABLE results", "1|A", "2|B", "3|C", "4|A")
}

func TestReplayDoesNotOverwriteALaterRow(t *testing.T) {
	keyed := func(definition string) string {
		return strings.Replace(withFunction(definition, callForEach), "v STRING)", "v STRING, PRIMARY KEY (id) NOT ENFORCED)", 1)
	}
	f := newScript(t, keyed("def f(k): return {'new': 'NEW'}[k]"))
	f.send("old")
	f.send("new")
	f.RunToEnd()
	f.Write(keyed("def f(k): return k.upper()"))
	f.Command("replay", f.Path).Exits(0)
	f.Expect("TABLE results", "1|NEW")
}

// A function that raises where its guard is false must never be reached there, and is called once for a row.
func TestGuardedCallsAreMadeOnceAndOnlyWhereNeeded(t *testing.T) {
	const definition = `
seen = set()
def f(site, id):
    assert id % 2 == 0 and (site, id) not in seen
    seen.add((site, id))
    return str(id)`
	f := newScript(t, withFunction(definition, `
		SELECT id, CONCAT_WS(',', shared, shared, IF(odd, '-', f(2, id)), COALESCE(IF(odd, '-', NULL), f(3, id)),
		  CASE WHEN odd OR f(4, id) = '0' THEN '-' ELSE f(5, TRY_CAST(f(6, id) AS INT)) END)
		FROM (SELECT id, id % 2 = 1 AS odd, CASE WHEN id % 2 = 0 THEN f(1, id) ELSE '-' END AS shared FROM events)
		WHERE NOT (NOT odd AND f(7, id) = '2') AND shared <> ''`))
	f.send(slices.Repeat([]string{"k"}, 600)...)
	f.RunToEnd()
	require.Empty(t, f.reasons())
	f.Expect(`SELECT count(*), bool_and(v = array_to_string(array_fill(CASE WHEN id % 2 = 0 THEN id::text ELSE '-' END, ARRAY[5]), ',')) FROM results`, "599|t")
}

func TestRandomGuardIsDrawnOnceForARow(t *testing.T) {
	f := newScript(t, withFunction("calls = []\ndef f(k):\n  calls.append(k)\n  return str(len(calls))", "SELECT id, CASE WHEN RAND() < 0.5 THEN f(k) END FROM events"))
	f.send(slices.Repeat([]string{"k"}, 200)...)
	f.RunToEnd()
	f.Expect("SELECT count(v) = max(v::int) FROM results", "t")
}

func TestCallsAroundStagesAndJoins(t *testing.T) {
	f := newScript(t, withFunction("def f(k): return str(k).upper() if k != 3 else 1 / 0", `
		SELECT CAST(COUNT(*) AS INT), f(a.k) || f(COUNT(*))
		FROM events AS a JOIN events AS b ON f(a.k) = f(b.k) AND f(a.id - b.id) = '0'
		GROUP BY f(a.k)`))
	f.send("a", "A", "b", "c", "c", "c")
	f.RunToEnd()
	f.Expect("TABLE results", "2|A2", "1|B1")
	f.Expect("SELECT count(*) FROM pgweir.refused_rows", "1")
	f.send("c")
	f.RunToEnd()
	f.Expect("TABLE results", "2|A2", "1|B1", "4|C4")
}

func TestWorkerThatDiesOrHangsIsStartedAgain(t *testing.T) {
	f := newScript(t, withFunction(`
t_env.get_config().set("pgweir.function-timeout", "2 s")
def f(k):
    if k == "dies":
        os._exit(9)
    while k == "hangs":
        pass
    return str(os.getpid())`, callForEach))
	f.send("a", "dies", "b", "hangs", "c")
	process := f.Start()
	f.Await("SELECT id FROM results", "1", "3", "5")
	reasons := f.reasons()
	require.Len(t, reasons, 2)
	require.Contains(t, reasons[0], "2|function f: the Python process ended (exit status 9)")
	require.Contains(t, reasons[1], "4|function f: the call didn't return in 2s")

	pid, err := strconv.Atoi(f.Value("SELECT v FROM results WHERE id = 5"))
	require.NoError(t, err)
	worker, err := os.FindProcess(pid)
	require.NoError(t, err)
	require.NoError(t, worker.Kill())
	f.send("d")
	f.Await("SELECT id FROM results", "1", "1", "3", "5")
	process.Stop()
	require.Len(t, f.reasons(), 2)
}

func TestFunctionThatCannotBeOpenedStopsTheJob(t *testing.T) {
	script := withFunction("class F(ScalarFunction):\n  def open(self, context):\n    open('/missing/model') # here\nf = F()", callForEach)
	f := newScript(t, script)
	f.send("a")
	f.Start("--until-end").Exits(1, "function f can't be opened", markedLine(script)+"FileNotFoundError")
	require.Empty(t, f.reasons())
}

func TestTableFunctionForASQLFile(t *testing.T) {
	f := newScript(t, `
from pyflink.table import *
from pyflink.table.udf import udtf
@udtf(result_types="ROW<letter STRING, place INT>")
def letters(k):
    yield from zip(k, range(9))
    assert k != "bad"
TableEnvironment.create().create_temporary_system_function("letters", letters)`)
	sql := strings.TrimSuffix(f.Path, ".py") + ".sql"
	require.NoError(t, os.WriteFile(sql, []byte(declarations+
		"INSERT INTO results SELECT id, letter || CAST(place AS STRING) FROM events LEFT JOIN LATERAL TABLE(letters(k)) ON TRUE"), 0o600))
	f.send("ab", "", "bad")
	f.Command("run", f.Path, sql, "--until-end").Exits(0)
	f.Expect("TABLE results", "1|a0", "1|b1", "2|NULL")
	require.Len(t, f.reasons(), 1)
}

// Each type goes to Python and back, for drawn values, and must come out as it does without the function.
func TestValuesSurviveTheTripToPython(t *testing.T) {
	types := map[string]string{
		"BOOLEAN": "n > 0", "TINYINT": "n % 100", "BIGINT": "n * 4000000000", "FLOAT": "n / 7E0", "DOUBLE": "1E0 / (n % 3)",
		"DECIMAL(38, 18)": "n / 7.0", "STRING": "k", "BYTES": "k", "DATE": "TO_TIMESTAMP_LTZ(n * 20, 0)", "TIME(3)": "TO_TIMESTAMP_LTZ(n, 3)",
		"TIMESTAMP(6)": "TO_TIMESTAMP_LTZ(n * 999, 6)", "TIMESTAMP_LTZ(3)": "TO_TIMESTAMP_LTZ(n, 3)", "ARRAY<DOUBLE>": "ARRAY[n, NULL]",
		"MAP<INT, ARRAY<STRING>>": "MAP[1, ARRAY[k]]", "ROW<a DECIMAL(12, 2), b STRING>": "ROW(n, k)",
	}
	script := strings.Replace(prelude, "k STRING)", "k STRING, n BIGINT)", 1) + "differences = []\n"
	for name, sql := range types {
		script += fmt.Sprintf("given = call_sql(%q).cast(%q)\nreturned = udf(lambda v: v, result_type=%[2]q)(given)\n", sql, name) +
			fmt.Sprintf("differences.append((given.cast('STRING').if_null('') == returned.cast('STRING').if_null('')).then('', %q))\n", name)
	}
	f := newScript(t, script+`t_env.from_path("events").select(col("id"), concat(*differences)).execute_insert("results")`)
	random := rand.New(rand.NewPCG(1, 2))
	messages := []string{`{"id":0}`}
	for range 300 {
		text := []string{``, `\"\\\n\u0001`, `é😀`, `null`}[random.IntN(4)]
		messages = append(messages, fmt.Sprintf(`{"id":1,"n":%d,"k":"%s"}`, int32(random.Uint32()), text))
	}
	testenv.Produce(t, f.topic, 0, messages...)
	f.RunToEnd()
	require.Empty(t, f.reasons())
	f.Expect("SELECT v, count(*) FROM results GROUP BY v", "|301")
}

func TestPlacesWhereAFunctionIsRefused(t *testing.T) {
	t.Parallel()
	const at = "t_env.create_temporary_function('at', udf(str, result_type='TIMESTAMP(3)'))\n" +
		"t_env.execute_sql('CREATE TABLE timed (ts AS at(k), WATERMARK FOR ts AS ts) LIKE events')\nf = str"
	for want, query := range map[string]string{
		"can't be called in the column of a WATERMARK":  "SELECT id, k FROM timed",
		"can't be called in the condition of this join": "SELECT a.id, b.k FROM events a LEFT JOIN events b ON a.id = b.id AND f(a.k || b.k) = 'x'",
		"f gives one value, not rows":                   "SELECT id, k FROM events, LATERAL TABLE(f(k))",
	} {
		startOn(t, "check", withFunction(at, query), "TOPIC=events").Exits(2, want)
	}
}

func TestFunctionsInTheTableAPI(t *testing.T) {
	f := newScript(t, prelude+`
events = t_env.from_path("events")
words = udtf(lambda text: ((len(word), word) for word in text.split()), result_types=["INT", "STRING"])
shout = udf(lambda row: Row(row.id * 100, row.k.upper()), result_type="ROW<n INT, loud STRING>")
for table in [
    events.map(shout).select(col("n"), col("loud")),
    events.flat_map(words(col("k"))),
    events.join_lateral(words(col("k")).alias("n", "word")).select(col("id") * 10, col("word")),
    events.left_outer_join_lateral(words(col("k")).alias("n", "word")).select(-col("id"), col("word")),
]:
    table.execute_insert("results")`)
	f.send("a bc", "")
	f.RunToEnd()
	f.Expect("TABLE results", "100|A BC", "200|", "1|a", "2|bc", "10|a", "10|bc", "-1|a", "-1|bc", "-2|NULL")
}
