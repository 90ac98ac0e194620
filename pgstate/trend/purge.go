package trend

import (
	"maps"
	"math"
	"slices"

	"pgweir/internal/sql/plan"
)

// ForgetPurged makes each failing INSERT's trend count no more rejected records, or no more
// late ones, than are still stored. countLeft counts those of an INSERT, up to some number.
// ForgetPurged takes the job's warnings, and returns those that hold afterwards.
func (t *Trends) ForgetPurged(warnings []string, late bool, countLeft func(insert string, most int64) (int64, error)) ([]string, error) {
	// Only the INSERTs' names matter to these warnings, and a purge has no job file.
	var job plan.Job
	for _, name := range slices.Sorted(maps.Keys(t.Records)) {
		job.Inserts = append(job.Inserts, &plan.Insert{Name: name})
	}
	before, _ := t.Warnings(&job)
	for name, records := range t.Records {
		if !records.Failing {
			continue
		}
		setAside := &records.Faulty
		if late {
			setAside = &records.Late
		}
		left, err := countLeft(name, int64(math.Ceil(float64(*setAside))))
		if err != nil {
			return nil, err
		}
		*setAside = min(*setAside, float32(left))
		records.judge()
		t.Records[name] = records
	}
	after, _ := t.Warnings(&job)
	others := slices.DeleteFunc(warnings, func(warning string) bool { return slices.Contains(before, warning) })
	return append(after, others...), nil
}
