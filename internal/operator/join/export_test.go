package join

import (
	"time"

	"pgweir/internal/operator"
)

// SetClock replaces the clock that a join's keys expire by.
func SetClock(op operator.Operator, now func() time.Time) {
	for _, s := range op.(*join).sides {
		if s.lifetimes != nil {
			s.lifetimes.Now = now
		}
	}
}
