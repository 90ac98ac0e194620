package plan

import (
	"slices"
	"strings"
	"time"

	"pgweir/internal/sql/option"
)

// settingNotes are about Flink's settings whose effect a user may be counting on.
var settingNotes = map[string]string{
	"table.exec.emit.late-fire.enabled": "late events always correct their rows, unless 'pgweir.allowed-lateness' is set",
	"table.exec.emit.late-fire.delay":   "a late event corrects its row in the commit that counts it",
	"table.exec.emit.allow-lateness":    "late events always count, unless 'pgweir.allowed-lateness' is set",
}

// savepointSettings name the state that a Flink job starts from.
var savepointSettings = []string{"execution.savepoint.path", "execution.state-recovery.path"}

// checkFlinkSettings goes through those of Flink's settings that bear on results,
// and refuses each value that asks for something else than pgweir does.
func (p *planner) checkFlinkSettings(o *option.Set) {
	o.Choice("table.sql-dialect", "default")
	o.Choice("table.exec.legacy-cast-behaviour", "disabled")
	o.Choice("table.exec.sink.type-length-enforcer", "IGNORE")
	o.Choice("table.exec.sink.nested-constraint-enforcer", "IGNORE")
	refuse := func(key string, asked bool, remedy string) {
		if asked {
			o.Fail(key, "'%s' is not supported; %s", key, remedy)
		}
	}
	const (
		expansion = "table.column-expansion-strategy"
		earlyFire = "table.exec.emit.early-fire.enabled"
		lateFire  = "table.exec.emit.late-fire.enabled"
		lateness  = "table.exec.emit.allow-lateness"
	)
	refuse(expansion, o.Text(expansion) != "", "list the columns in place of *")
	refuse(earlyFire, o.Flag(earlyFire) && p.emit != "on-update", "SET 'pgweir.emit' = 'on-update' publishes windows before they close")
	refuse(lateness, o.Has(lateness) && o.Flag(lateFire) && !p.job.Settings.Strict, "SET 'pgweir.allowed-lateness' to the same time")
	for _, key := range o.Keys() {
		text, _ := o.Peek(key)
		refuse(key, slices.Contains(savepointSettings, key) && text != "", "pgweir reads no savepoint, so remove it and say where to start with 'scan.startup.mode'")
		setsZone := strings.HasPrefix(key, "env.java.") && strings.Contains(text, "-Duser.timezone")
		refuse(key, setsZone && !o.Has("table.local-time-zone"), "give the time zone with SET 'table.local-time-zone'")
		if note, ok := settingNotes[key]; ok {
			p.note("'%s' has no effect: %s", key, note)
		}
	}
	if p.job.Settings.StateTTL > 0 {
		p.note("'table.exec.state.ttl' has no effect on a GROUP BY: its state is kept so that counts never restart")
	}
	if o.Choice("execution.runtime-mode", "streaming", "batch", "automatic") == "batch" {
		p.note("'execution.runtime-mode' has no effect: --until-end reads what is there, publishes every window and stops")
	}
}

// adoptIdleTimeout makes a source's own idle timeout the job's, which has only one.
func (p *planner) adoptIdleTimeout(o *option.Set) {
	const key = "scan.watermark.idle-timeout"
	timeout := p.setIdleTimeout
	if o.Has(key) {
		timeout = new(o.Duration(key, 0))
	}
	if timeout == nil {
		return
	}
	p.idleTimeouts = append(p.idleTimeouts, *timeout)
	if slices.ContainsFunc(p.idleTimeouts, func(other time.Duration) bool { return other != *timeout }) {
		o.Fail(key, "a job has one idle timeout, but '%s' gives its tables different ones; give them all the same, or SET 'table.exec.source.idle-timeout' instead", key)
	}
	p.job.Settings.IdleTimeout = *timeout
}
