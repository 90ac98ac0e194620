package main

import (
	"cmp"
	"fmt"
	"time"
)

// refusals measures a copy into a distant table whose CHECK refuses one row in a hundred,
// against the same copy with a CHECK that refuses none.
func (b *bench) refusals() ([]finding, error) {
	pgweir, err := b.pgweir()
	if err != nil {
		return nil, err
	}
	var findings []finding
	for _, table := range []string{"keyless", "keyed"} {
		clean := workload{
			name:      table + ", none refused",
			job:       "copy_" + table,
			data:      uniformClicks(million),
			events:    cmp.Or(b.events, million),
			roundTrip: 20 * time.Millisecond,
			setup:     "ALTER TABLE results ADD CHECK (click_id % 100 <> 100)",
		}
		refusing := clean
		refusing.name = table + ", 1% refused"
		refusing.setup = "ALTER TABLE results ADD CHECK (click_id % 100 <> 99)"

		samples, err := b.alternate([]trial{{pgweir, clean}, {pgweir, refusing}})
		if err != nil {
			return nil, err
		}
		accepted := int64(refusing.events - refusing.events/100)
		if samples[1].results.rows != accepted {
			return nil, fmt.Errorf("%s: the table has %d rows, not %d", refusing.name, samples[1].results.rows, accepted)
		}
		findings = append(findings,
			finding{clean.name, samples[0].against(samples[0])},
			finding{refusing.name, samples[1].against(samples[0])})
	}
	return findings, nil
}
