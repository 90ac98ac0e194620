package plan

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zones must not depend on the machine

	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
)

const (
	defaultIdleTimeout  = 10 * time.Second
	defaultRetention    = 7 * 24 * time.Hour
	defaultMaxClockSkew = 24 * time.Hour
)

// resultSettings are the settings that decide which rows an INSERT gives.
var resultSettings = []string{"table.local-time-zone", "pgweir.emit", "pgweir.allowed-lateness"}

func (p *planner) configure(given map[string]syntax.Option, file string) error {
	flag := syntax.Outside("--set")
	for key, text := range p.options.Set {
		given[key] = syntax.Option{Key: key, Value: text, KeyPos: flag, ValuePos: flag}
	}
	o := option.NewSet(flag, p.env, slices.Collect(maps.Values(given))...)
	o.Known("a job", option.Settings, option.TunesFlink)
	p.job.Settings = Settings{
		Zone:         zone(o, "table.local-time-zone"),
		IdleTimeout:  o.Duration("table.exec.source.idle-timeout", defaultIdleTimeout),
		Retention:    o.Duration("pgweir.state-retention", defaultRetention),
		StateTTL:     o.Duration("table.exec.state.ttl", 0),
		MaxClockSkew: o.Duration("pgweir.max-clock-skew", defaultMaxClockSkew),
		Strict:       o.Has("pgweir.allowed-lateness"),
		Lateness:     o.Duration("pgweir.allowed-lateness", 0),
		SkipGaps:     o.Choice("pgweir.on-data-loss", "stop", "skip") == "skip",
	}
	if o.Has("pgweir.emit") {
		p.emit = o.Choice("pgweir.emit", "on-close", "on-update")
	}
	if o.Has("table.exec.source.idle-timeout") {
		p.setIdleTimeout = new(p.job.Settings.IdleTimeout)
	}
	p.functions.timeout = o.Duration("pgweir.function-timeout", defaultFunctionTimeout)
	if p.functions.timeout == 0 {
		o.Fail("pgweir.function-timeout", "'pgweir.function-timeout' must be more than 0")
	}
	p.dropsNulls = o.Choice("table.exec.sink.not-null-enforcer", "ERROR", "DROP") == "DROP"
	p.checkFlinkSettings(o)
	if err := p.nameJob(o, file); err != nil {
		return err
	}
	if p.options.Postgres != "" {
		address, err := option.ParsePostgres(p.options.Postgres, "", "")
		if err != nil {
			return syntax.Outside("--postgres").Errorf("the address %v", err)
		}
		p.override = &address
		p.job.Postgres = address.URL
	}
	return o.Err()
}

func (p *planner) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.job.Notes, note) {
		p.job.Notes = append(p.job.Notes, note)
	}
}

var offsetZone = regexp.MustCompile(`^(?:GMT|UTC)?([+-])(0?\d|1[0-8])(?::?([0-5]\d))?$`)

func zone(o *option.Set, key string) *time.Location {
	name := strings.TrimSpace(o.Text(key))
	if slices.Contains([]string{"", "DEFAULT", "UTC", "GMT", "Z", "ETC/UTC"}, strings.ToUpper(name)) {
		return time.UTC
	}
	if match := offsetZone.FindStringSubmatch(name); match != nil {
		hours, _ := strconv.Atoi(match[1] + match[2])
		minutes, _ := strconv.Atoi(match[1] + "0" + match[3])
		seconds := (hours*60 + minutes) * 60
		return time.FixedZone("GMT"+time.Time{}.In(time.FixedZone("", seconds)).Format("-07:00"), seconds)
	}
	location, err := time.LoadLocation(name)
	if err != nil || name == "Local" || name == "localtime" {
		o.Fail(key, "'%s' takes a zone such as 'America/New_York', 'UTC' or 'GMT+08:00'", key)
		return time.UTC
	}
	return location
}
