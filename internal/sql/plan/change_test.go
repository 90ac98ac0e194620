package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/plan"
)

const edited = tables + `
INSERT INTO keyed SELECT window_start, k, SUM(doubled) + COUNT(*) FROM tumbling WHERE v > 0 AND page <> ''
  GROUP BY window_start, window_end, k, page HAVING COUNT(*) > 1;
INSERT INTO plain SELECT ts, UPPER(page), big FROM events;
INSERT INTO plain SELECT window_end, k, n FROM counts QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY n DESC) <= 3;`

func definition(t *testing.T, sql string) plan.Definition {
	t.Helper()
	job, err := compileWith(plan.Options{}, sql)
	require.NoError(t, err)
	return job.Definition
}

func TestEdits(t *testing.T) {
	stored := definition(t, edited)
	for kind, edits := range map[plan.ChangeKind][][2]string{
		plan.Unchanged: {
			{"SUM(doubled) + COUNT(*)", "sum(tumbling.doubled) /* all */ + count(1) AS total"},
			{"window_start, window_end, k, page", "page, window_end, k, window_start"},
			{"v > 0 AND page <> ''", "page <> '' AND v > 0"},
			{"broker:9092", "other:9093"}, {"//db/app", "//elsewhere/app"}, {"tumbling", "minutes"},
			{"k STRING, page STRING", "unused INT, page STRING, k STRING"},
			{"'topic' = 'events'", "'topic' = 'events', 'scan.startup.mode' = 'latest-offset'"},
			{"INSERT INTO keyed", "SET 'pgweir.state-retention' = '1 d'; SET parallelism.default = 4; INSERT INTO keyed"},
		},
		plan.ChangedAfter: {
			{"+ COUNT(*)", "- COUNT(*)"}, {"COUNT(*) > 1", "COUNT(*) > 2"}, {"<= 3", "<= 5"}, {"n DESC", "n, k"},
			{"INSERT INTO keyed", "SET 'pgweir.emit' = 'on-update'; INSERT INTO keyed"},
		},
		plan.ChangedBefore: {
			{"v > 0", "v > 1"}, {"v > 0", "ts > window_start"}, {"yyyy-MM-dd", "dd.MM.yyyy"}, {"v * 2", "v * 3"}, {"UPPER(page)", "LOWER(page)"},
			{"'5' SECOND", "'6' SECOND"}, {"'format' = 'json'", "'format' = 'json', 'json.ignore-parse-errors' = 'true'"},
			{"INSERT INTO keyed", "SET 'pgweir.allowed-lateness' = '0 s'; INSERT INTO keyed"},
		},
		plan.ChangedIdentity: {
			{"SUM(", "MAX("}, {"'1' MINUTE)", "'5' MINUTE)"}, {"'topic' = 'events'", "'topic' = 'others'"}, {"k, page HAVING", "k HAVING"},
			{"'table-name' = 'keyed'", "'table-name' = 'second'"}, {"KEY (t, k)", "KEY (t)"}, {"v INT, big", "v BIGINT, big"},
			{"keyed SELECT window_start, k,", "keyed SELECT window_start, page,"},
			{"INSERT INTO keyed", "SET 'table.local-time-zone' = 'Asia/Tokyo'; INSERT INTO keyed"},
		},
	} {
		for _, edit := range edits {
			require.Contains(t, edited, edit[0])
			change := definition(t, strings.ReplaceAll(edited, edit[0], edit[1])).Compare(stored)
			require.Equal(t, kind, change.Kind, "%q\n%s", edit, change.Difference)
			if kind <= plan.ChangedBefore {
				require.Equal(t, kind == plan.ChangedAfter, change.Republish, edit)
			}
		}
	}
}

func TestDifference(t *testing.T) {
	change := definition(t, strings.Replace(edited, "'5' SECOND", "'1' MINUTE", 1)).Compare(definition(t, edited))
	require.Equal(t, "- events: watermark delay 5 s\n+ events: watermark delay 1 min", change.Difference)
}

func TestOrderOfInsertsIsNoChange(t *testing.T) {
	inserts := []string{
		into + "(k, n) SELECT k, MAX(v) + MIN(v) FROM events GROUP BY k;",
		into + "(k, n) SELECT page, COUNT(*) FROM events WHERE v = 1 GROUP BY page;",
		into + "(k, n) SELECT page, COUNT(*) FROM events WHERE v = 2 GROUP BY page;",
	}
	first, second := compile(t, inserts[0]+inserts[1]+inserts[2]), compile(t, inserts[2]+inserts[0]+inserts[1])
	require.Equal(t, first.Definition, second.Definition)
	require.Equal(t, first.Explain(), second.Explain())

	// Only their filters tell two of these apart, so this edit would swap their state.
	swapped := compile(t, inserts[0]+strings.Replace(inserts[1], "v = 1", "v = 3", 1)+inserts[2])
	require.Equal(t, plan.ChangedIdentity, swapped.Definition.Compare(first.Definition).Kind)
}

const resumable = tables + `
INSERT INTO keyed SELECT window_start, k, COUNT(*) FROM tumbling GROUP BY window_start, window_end, k HAVING SUM(doubled) > 1;
INSERT INTO plain SELECT window_end, page, MAX(big) FROM hopping GROUP BY window_start, window_end, page;`

func TestInsertsAreJudgedOneByOne(t *testing.T) {
	const first = "INSERT INTO keyed SELECT window_start, k, COUNT(*) FROM tumbling GROUP BY window_start, window_end, k HAVING SUM(doubled) > 1;"
	stored := definition(t, resumable)
	for _, c := range []struct {
		from, to string
		kinds    []plan.ChangeKind // of each INSERT
	}{
		{"'topic' = 'events'", "'topic' = 'events;more'", []plan.ChangeKind{plan.Unchanged, plan.Unchanged}},
		{"'topic' = 'events'", "'topic' = 'others'", []plan.ChangeKind{plan.ChangedIdentity, plan.ChangedIdentity}},
		{"TABLE events", "TABLE clicks", []plan.ChangeKind{plan.Unchanged, plan.Unchanged}},
		{first, "", []plan.ChangeKind{plan.Unchanged}},
		{first, first + "INSERT INTO keyed SELECT ts, k, part FROM events;", []plan.ChangeKind{plan.ChangedIdentity, plan.Unchanged, plan.Unchanged}},
		{" HAVING SUM(doubled) > 1", "", []plan.ChangeKind{plan.ChangedAfter, plan.Unchanged}},
		{"SUM(doubled)", "MAX(doubled)", []plan.ChangeKind{plan.ChangedIdentity, plan.Unchanged}},
		{"v * 2", "v * 3", []plan.ChangeKind{plan.ChangedBefore, plan.Unchanged}},
		{"'5' SECOND", "'6' SECOND", []plan.ChangeKind{plan.ChangedBefore, plan.ChangedBefore}},
		{"'table-name' = 'keyed'", "'table-name' = 'second'", []plan.ChangeKind{plan.ChangedAround, plan.Unchanged}},
		{"KEY (t, k)", "KEY (t, k, n)", []plan.ChangeKind{plan.ChangedAfter, plan.Unchanged}},
		{", PRIMARY KEY (t, k) NOT ENFORCED", "", []plan.ChangeKind{plan.ChangedIdentity, plan.Unchanged}},
	} {
		require.Contains(t, resumable, c.from)
		job, err := compileWith(plan.Options{}, strings.ReplaceAll(resumable, c.from, c.to))
		require.NoError(t, err)
		change, err := job.Compare(stored)
		require.NoError(t, err)
		var kinds []plan.ChangeKind
		for _, insert := range change.Inserts {
			kinds = append(kinds, insert.Kind)
		}
		require.ElementsMatch(t, c.kinds, kinds, "%s\n%s", c.to, change.Difference)
		require.Equal(t, max(plan.ChangedAround, slices.Max(kinds)), change.Kind, c.to)
	}
}

func TestInsertsThatOnlyFiltersTellApartKeepTheirOwnState(t *testing.T) {
	filtered := func(v string) string {
		return into + "(k, n) SELECT page, COUNT(*) FROM events WHERE v = " + v + " GROUP BY page;"
	}
	stored := compile(t, filtered("1")+filtered("2")).Definition

	change, err := compile(t, filtered("2")).Compare(stored)
	require.NoError(t, err)
	require.Equal(t, plan.ChangedAround, change.Kind)
	require.Equal(t, "plain#2", change.Inserts[0].Was.Name)

	change, err = compile(t, filtered("3")).Compare(stored)
	require.NoError(t, err)
	require.Equal(t, plan.ChangedIdentity, change.Kind)
}
