package topn

import (
	"time"

	"pgweir/internal/operator"
)

// SetClock sets the clock that an operator's lifetimes go by.
func SetClock(o operator.Operator, now func() time.Time) { o.(*topN).lifetimes.Now = now }
