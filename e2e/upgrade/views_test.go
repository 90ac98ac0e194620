package upgrade

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUsersKeepTheirViewsAndRightsOnOpenWindows(t *testing.T) {
	for name, views := range map[string][]string{
		"ranks":    {"job_q1_open", "job_q2_open", "job_q4_open"},
		"distinct": {"job_q2_open", "job_q3_open"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRun(t, v1, scenario{name: name})
			r.restore()
			before := map[string][]string{}
			for _, view := range views {
				r.Query(`CREATE VIEW over_` + view + ` AS TABLE pgweir.` + view)
				r.Query(`GRANT SELECT ON pgweir.` + view + ` TO PUBLIC`)
				before[view] = r.Query(`TABLE over_` + view)
				require.NotEmpty(t, before[view], view)
			}

			// A replay upgrades the job, and reads no source.
			r.Command("replay", r.Path).Exits(0)
			r.Expect(`SELECT definition ->> 'version' FROM pgweir.jobs`, "2")
			for _, view := range views {
				r.Expect(`TABLE over_`+view, before[view]...)
				r.Expect(`SELECT has_table_privilege('public', 'pgweir.`+view+`', 'SELECT')`, "t")
			}
		})
	}
}

func TestUpgradeNamesTheViewThatIsInItsWay(t *testing.T) {
	t.Parallel()
	r := newRun(t, v1, scenario{name: "ranks"})
	r.restore()
	r.Query(`CREATE VIEW peek AS TABLE pgweir.job_q2_state`)
	r.Start("--until-end").Exits(1, "view peek depends on", "drop what depends on it")

	r.Query(`DROP VIEW peek`)
	r.send(lastRound)
	r.RunToEnd()
	r.expectBatchAnswers()
}
