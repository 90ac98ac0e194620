package plan_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/operator"
	"pgweir/internal/operator/groupby"
	"pgweir/internal/operator/keep"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

var update = flag.Bool("update", false, "rewrite the golden plans")

const (
	kafka = `'connector' = 'kafka', 'properties.bootstrap.servers' = 'broker:9092', `
	jdbc  = `'connector' = 'jdbc', 'url' = 'jdbc:postgresql://db/app', `

	tables = `
CREATE TABLE events (k STRING, page STRING, v INT, big BIGINT, raw STRING, who ROW<name STRING, age INT>,
  part INT METADATA FROM 'partition' VIRTUAL, ts AS TO_TIMESTAMP(raw, 'yyyy-MM-dd HH:mm:ss'), doubled AS v * 2, proc AS PROCTIME(),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND) WITH (` + kafka + `'topic' = 'events', 'format' = 'json');
CREATE TABLE changes (k STRING PRIMARY KEY NOT ENFORCED, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
  WITH ('connector' = 'postgres-cdc', 'hostname' = 'db', 'database-name' = 'app', 'table-name' = 'orders');
CREATE TABLE zones (id INT, name STRING, loud AS COALESCE(UPPER(name), '?')) WITH (` + jdbc + `'table-name' = 'zones');
CREATE TABLE keyed (t TIMESTAMP(3), k STRING, n BIGINT, PRIMARY KEY (t, k) NOT ENFORCED) WITH (` + jdbc + `'table-name' = 'keyed');
CREATE TABLE plain (t TIMESTAMP(3), k STRING, n BIGINT) WITH (` + jdbc + `'table-name' = 'plain');
CREATE TABLE console (k STRING) WITH ('connector' = 'print');
CREATE VIEW tumbling AS SELECT * FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE);
CREATE VIEW hopping AS SELECT * FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '5' MINUTES);
CREATE VIEW growing AS SELECT * FROM CUMULATE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' HOUR, INTERVAL '1' DAY);
CREATE VIEW visits AS SELECT * FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '10' SECOND);
CREATE VIEW counts AS SELECT window_start, window_end, window_time AS rowtime, k, COUNT(*) AS n
  FROM tumbling GROUP BY window_start, window_end, window_time, k;
`
)

func noEnv(string) (string, bool) { return "", false }

func compileWith(options plan.Options, texts ...string) (*plan.Job, error) {
	if options.LookupEnv == nil {
		options.LookupEnv = noEnv
	}
	var files []syntax.File
	for _, text := range texts {
		files = append(files, syntax.File{Name: "job.sql", Text: []byte(text)})
	}
	return plan.Compile(files, options)
}

// compile plans statements over the common tables.
func compile(t *testing.T, sql string) *plan.Job {
	t.Helper()
	job, err := compileWith(plan.Options{}, tables, sql)
	require.NoError(t, err)
	checkJob(t, job)
	return job
}

// checkJob holds a job to what the engine relies on: every column is where,
// and of the type, that its users say.
func checkJob(t *testing.T, job *plan.Job) {
	t.Helper()
	fed := map[*plan.Stage]int{}
	check := func(flows []*plan.Flow, want []value.Field) {
		require.NotEmpty(t, flows)
		for _, flow := range flows {
			if !isKept(flow.Stage) {
				require.IsType(t, &plan.Project{}, flow.Steps[len(flow.Steps)-1])
			}
			fed[flow.Stage]++
			row := checkSteps(t, flow.Steps, originRow(t, flow))
			require.Len(t, row, len(want))
			for i, field := range want {
				require.True(t, field.Type.Equal(row[i]), "%s is %s, not %s", field.Name, row[i], field.Type)
			}
		}
	}
	number := 0
	for _, stage := range job.Stages {
		if stage.Changes != nil {
			fed[stage]++
			continue
		}
		if !isKept(stage) {
			number++
			require.Equal(t, number, stage.Number)
		}
		require.NotEmpty(t, stage.Inputs)
		for _, input := range stage.Inputs {
			time := stage.Time
			if isKept(input.Stage) {
				time = operator.TimeType // a kept row's time is already on the job's wall clock
			}
			check([]*plan.Flow{input}, slices.Concat([]value.Field{{Name: "time", Type: time}}, stage.Keys, stage.Values))
		}
		for _, key := range stage.Keys {
			require.Regexp(t, `^[a-z][a-z0-9_]{0,39}$`, key.Name)
		}
	}
	for _, insert := range job.Inserts {
		check(insert.Flows, insert.Sink.Columns)
	}
	for _, stage := range job.Stages {
		require.Equal(t, 1, fed[stage])
	}
}

func types(fields ...value.Field) (row []value.Type) {
	for _, field := range fields {
		row = append(row, field.Type)
	}
	return row
}

// isKept reports whether a stage only keeps the rows that one stage gives to another.
func isKept(stage *plan.Stage) bool {
	return stage != nil && stage.Operator.Kind(&stage.Shape) == keep.Spec{}.Kind(&stage.Shape)
}

func originRow(t *testing.T, flow *plan.Flow) (row []value.Type) {
	t.Helper()
	switch stage := flow.Stage; {
	case stage == nil:
		for _, c := range flow.Source.Schema.Columns {
			// The schema's type of a ROW lacks the fields that are not read.
			if i := slices.IndexFunc(flow.Source.Schema.Physical, func(f value.Field) bool { return f.Name == c.Name }); i >= 0 {
				c.Type = flow.Source.Schema.Physical[i].Type
			}
			row = append(row, c.Type)
		}
		if flow.Source.Time != nil {
			row = append(row, checkExpr(t, flow.Source.Time, row))
		}
	default:
		row = types(stage.Operator.Columns(&stage.Shape)...)
	}
	return row
}

func checkSteps(t *testing.T, steps []plan.Step, row []value.Type) []value.Type {
	t.Helper()
	for _, step := range steps {
		switch s := step.(type) {
		case *plan.Filter:
			require.Equal(t, value.BooleanType, checkExpr(t, s.Condition, row))
		case *plan.Project:
			var next []value.Type
			for _, e := range s.Columns {
				next = append(next, checkExpr(t, e, row))
			}
			row = next
		case *plan.Expand:
			require.NotEqual(t, windows.Session, s.Window.Kind)
			time := checkExpr(t, s.Time, row)
			row = append(row, value.TimestampType(3), value.TimestampType(3), value.Type{Kind: time.Kind, Precision: 3})
		case *plan.Unnest:
			row = append(row, types(s.Columns...)...)
			for _, e := range s.Expressions() {
				checkExpr(t, e, row)
			}
		case *plan.Repeat:
			require.Equal(t, value.BigIntType, row[s.Count])
		case *plan.Lookup:
			for i, probe := range s.Probes {
				require.Equal(t, s.Columns[s.Keys[i]].Type, checkExpr(t, probe, row))
			}
			if row = append(row, types(s.Columns...)...); s.Condition != nil {
				checkExpr(t, s.Condition, row)
			}
		}
	}
	return row
}

func checkExpr(t *testing.T, e *expr.Expr, row []value.Type) value.Type {
	t.Helper()
	if e.Op == expr.OpColumn {
		require.True(t, e.Index >= 0 && e.Index < len(row), "%s is at %d of %d", e.Name, e.Index, len(row))
		require.True(t, row[e.Index].Equal(e.Type), "%s is %s, not %s", e.Name, row[e.Index], e.Type)
	}
	for _, arg := range e.Args {
		checkExpr(t, arg, row)
	}
	return e.Type
}

func TestJobFilesPlan(t *testing.T) {
	for _, pattern := range []string{"../../../examples/*.sql", "../../../testdata/conformance/*/job.sql"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			job, err := plan.Load([]string{path}, plan.Options{Offline: true, LookupEnv: noEnv})
			require.NoError(t, err)
			checkJob(t, job)
		}
	}
}

func queries(t testing.TB) []string {
	t.Helper()
	text, err := os.ReadFile("testdata/queries.sql")
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(text), "\r", "")), "\n\n")
}

func TestGoldenPlans(t *testing.T) {
	const path = "testdata/plans.txt"
	var plans strings.Builder
	for _, sql := range queries(t) {
		job := compile(t, sql)
		tree, _, _ := strings.Cut(job.Explain(), "\nSOURCE")
		plans.WriteString(sql + "\n\n" + tree)
		for _, note := range job.Notes {
			plans.WriteString("note: " + note + "\n")
		}
		plans.WriteString("\n")
	}
	// Stored jobs are compared with these lines, so their wording must not drift.
	job, err := plan.Load([]string{"../../../examples/top_zones.sql"}, plan.Options{})
	require.NoError(t, err)
	for _, lines := range [][]string{job.Definition.Identity, job.Definition.Before, job.Definition.After} {
		plans.WriteString("-- definition\n" + strings.Join(lines, "\n") + "\n")
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(plans.String()), 0o600))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, strings.ReplaceAll(string(want), "\r", ""), plans.String())
}

func TestOnlyUsedColumnsAreRead(t *testing.T) {
	job := compile(t, `INSERT INTO keyed SELECT window_start, k, SUM(doubled) + COUNT(1) + COUNT(*) FROM tumbling
		WHERE v > 0 AND k <> '' GROUP BY window_start, window_end, k`)
	var read []string
	for _, c := range job.Sources[0].Schema.Columns {
		read = append(read, c.Name)
	}
	require.Equal(t, []string{"k", "v", "raw"}, read)
	stage := job.Stages[0]
	require.Len(t, stage.Operator.(groupby.Spec).Calls, 2)
	steps := stage.Inputs[0].Steps
	require.Len(t, steps, 2)
	require.Equal(t, expr.Column(len(read), "ts", stage.Time), steps[1].(*plan.Project).Columns[0])
}

func TestOnlyUsedFieldsAreRead(t *testing.T) {
	for sql, want := range map[string]string{
		"who.name FROM events":                       "ROW<name STRING, age NULL>",
		"who.name FROM events WHERE who IS NOT NULL": "ROW<name STRING, age INT>",
	} {
		require.Equal(t, want, compile(t, into+"(k) SELECT "+sql).Sources[0].Schema.Columns[1].Type.String())
	}
}

func FuzzCompile(f *testing.F) {
	for _, sql := range queries(f) {
		f.Add(sql)
	}
	for _, refusal := range refusals {
		f.Add(strings.Replace(refusal.sql, "^", "", 1))
	}
	f.Fuzz(func(t *testing.T, sql string) {
		job, err := compileWith(plan.Options{}, tables, sql)
		if err != nil {
			require.IsType(t, &syntax.Error{}, err)
			return
		}
		checkJob(t, job)
	})
}
