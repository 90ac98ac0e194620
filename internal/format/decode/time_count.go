package decode

import (
	"cmp"
	"strconv"

	"pgweir/internal/sql/value"
)

// timeUnit is what a number that stands for a time counts.
type timeUnit uint8

const (
	noUnit timeUnit = iota
	days
	millis
	micros
	nanos
)

// isTime reports whether fromCount converts into t.
func (t *target) isTime() bool {
	return t.Kind == value.KindDate || t.Kind == value.KindTime || t.IsTimestamp()
}

// toMicros returns n units in microseconds, if they lie in the years 1 to 9999.
func toMicros(n int64, u timeUnit) (int64, bool) {
	if u == nanos {
		return value.FloorDiv(n, 1000), true
	}
	step := [...]int64{days: value.Day, millis: value.Millisecond, micros: 1}[u]
	return n * step, value.MinTimestamp/step <= n && n <= value.MaxTimestamp/step
}

// fromCount converts units since 1970, or since midnight. A wall-clock count
// is read in the job's zone; any other is taken as it is, as Flink takes it.
func (t *target) fromCount(n int64, u timeUnit, wall bool) (value.Value, error) {
	count, ok := toMicros(n, u)
	v := value.Int(value.FloorDiv(count, value.Day))
	switch {
	case t.Kind == value.KindTime:
		v = value.Int(value.Truncate(count, t.Precision))
		ok = ok && 0 <= count && count < value.Day
	case t.IsTimestamp() && ok:
		v, ok = t.timestamp(count, !wall && t.Kind == value.KindInstant)
	}
	if !ok {
		return value.Null, t.refuse(excerpt(strconv.FormatInt(n, 10)))
	}
	return v, nil
}

func (t *target) fromEpochMillis(n int64) (value.Value, error) {
	if count, ok := toMicros(n, millis); ok {
		if v, ok := t.timestamp(count, true); ok {
			return v, nil
		}
	}
	return value.Null, t.refuse(excerpt(strconv.FormatInt(n, 10)))
}

// fromInteger converts a number that may stand for a time. Without a unit, it counts days for
// a DATE and milliseconds for other times.
func (t *target) fromInteger(n int64, u timeUnit, wall bool, arena *value.Arena) (value.Value, error) {
	switch {
	case t.IsInteger() && value.IntFits(t.Kind, n):
		return value.Int(n), nil
	case t.Kind == value.KindDate:
		return t.fromCount(n, cmp.Or(u, days), wall)
	case t.isTime():
		return t.fromCount(n, cmp.Or(u, millis), wall)
	case t.IsFloat():
		return t.float(float64(n)), nil
	}
	return t.fromValue(value.BigIntType, value.Int(n), arena)
}
