package expr

import (
	"cmp"
	"errors"
	"math"
	"time"

	"pgweir/internal/sql/timefmt"
	"pgweir/internal/sql/value"
)

// timeTexts turn text and epoch numbers into times, and back. Text that can't be
// read, and a time outside the years 1 to 9999, give NULL.
var timeTexts = []declaration{
	declare("TO_TIMESTAMP", takes(value.TimestampType(3), text, optional(text)), toTimestamp),
	declare("TO_TIMESTAMP_LTZ", derives(epochType, number, optional(constantInteger)), fromEpoch),
	declare("TO_TIMESTAMP_LTZ", takes(value.InstantType(3), text, optional(text), optional(text)), toInstant),
	declare("TO_DATE", takes(value.DateType, text), unary(func(_ *Env, v value.Value) (value.Value, error) {
		wall, ok := timefmt.ParseDate(v.Text())
		return orNull(value.Int(wall/value.Day), ok)
	})),
	declare("TO_DATE", takes(value.DateType, text, text), withTimePattern(toDate)),
	declare("DATE_FORMAT", takes(value.StringType, temporal, text), dateFormat),
	declare("DATE_FORMAT", takes(value.StringType, text, text), withTimePattern(reformat)),
	declare("FROM_UNIXTIME", takes(value.StringType, double, optional(text)),
		withTimePattern(fromUnixTime)),
	declare("UNIX_TIMESTAMP", takes(value.BigIntType), strict(func(env *Env, _ []value.Value) (value.Value, error) {
		return value.Int(value.FloorDiv(env.now(), value.Second)), nil
	})).asVolatile(),
	declare("UNIX_TIMESTAMP", takes(value.BigIntType, text, optional(text)), withTimePattern(unixTimestamp)),
	declare("CONVERT_TZ", takes(value.StringType, text, text, text), convertZone),
}

type patternFunc func(env *Env, pattern *timefmt.Pattern, args []value.Value) (value.Value, error)

// withTimePattern compiles a function whose second argument, if any, is a time pattern.
func withTimePattern(f patternFunc) compiler {
	return func(e *Expr, args []Eval) (Eval, error) {
		if len(args) > 1 {
			return withPattern(timefmt.Compile, f)(e, args)
		}
		return onAll(e, args, false, func(env *Env, v []value.Value) (value.Value, error) { return f(env, timefmt.SQL, v) }), nil
	}
}

func millisResult(micros int64, ok bool) (value.Value, error) {
	return orNull(value.Int(value.Truncate(micros, 3)), ok && value.InRange(micros))
}

// parseOrFallBack reads text by its pattern or, failing that, as SQL spells a
// timestamp, whatever the pattern: Flink does so too.
func parseOrFallBack(pattern *timefmt.Pattern, s string) (timefmt.Time, bool) {
	if t, ok := pattern.Parse(s); ok {
		return t, true
	}
	wall, ok := timefmt.ParseRolling(javaTrim(s))
	return timefmt.Time{Wall: wall}, ok
}

func toTimestamp(e *Expr, args []Eval) (Eval, error) {
	if len(args) == 1 {
		return onFirst(e, args, func(_ *Env, v value.Value) (value.Value, error) {
			return millisResult(timefmt.ParseTimestamp(javaTrim(v.Text())))
		}), nil
	}
	prepare, err := cachedParser(e.Args[1], timefmt.Compile)
	return onBoth(e, args, func(_ *Env, v, text value.Value) (value.Value, error) {
		pattern, err := prepare(text.Text())
		if err != nil {
			return value.Null, err
		}
		t, ok := parseOrFallBack(pattern, v.Text())
		return millisResult(t.Wall, ok)
	}), err
}

// toInstant reads text in the zone that it names, else the one given, else UTC.
func toInstant(e *Expr, args []Eval) (Eval, error) {
	if len(args) == 1 {
		return toTimestamp(e, args)
	}
	var prepareZone func(string) (*time.Location, error)
	if len(args) > 2 {
		var err error
		prepareZone, err = cachedParser(e.Args[2], timefmt.Zone)
		if err != nil {
			return nil, err
		}
	}
	return withTimePattern(func(_ *Env, pattern *timefmt.Pattern, v []value.Value) (value.Value, error) {
		zone := time.UTC
		if len(v) > 2 {
			var err error
			zone, err = prepareZone(v[2].Text())
			if err != nil {
				return value.Null, err
			}
		}
		t, ok := parseOrFallBack(pattern, v[0].Text())
		return millisResult(t.Instant(zone), ok)
	})(e, args)
}

// epochDigits is how many digits of the second an epoch number holds.
func epochDigits(args []*Expr) int {
	if len(args) == 1 {
		return 3
	}
	return int(args[1].Value.Int())
}

// EpochUnit returns what the first argument counts, if e turns an integer into a time.
func (e *Expr) EpochUnit() (unit time.Duration, ok bool) {
	if e.Op != "TO_TIMESTAMP_LTZ" || !e.Args[0].Type.IsInteger() {
		return 0, false
	}
	return time.Second / time.Duration(math.Pow10(epochDigits(e.Args))), true
}

func epochType(args []*Expr) (value.Type, error) {
	digits := epochDigits(args)
	if digits < 0 || digits > 9 {
		return value.Type{}, errors.New("choose a precision of 0 for seconds, 3 for milliseconds, 6 for microseconds or 9 for nanoseconds")
	}
	return value.InstantType(max(digits, 3)), nil
}

func fromEpoch(e *Expr, args []Eval) (Eval, error) {
	t := e.Args[0].Type
	digits := epochDigits(e.Args)
	kept := min(e.Type.Precision, 6)
	tick := int64(math.Pow10(6 - kept))
	first, last := value.MinTimestamp/tick, value.MaxTimestamp/tick
	// Each form finds the ticks of the result's precision, cut towards zero.
	switch {
	case t.IsInteger() && digits == kept:
		return onFirst(e, args, func(_ *Env, v value.Value) (value.Value, error) {
			return orNull(value.Int(v.Int()*tick), first <= v.Int() && v.Int() <= last && !v.IsWide())
		}), nil
	case t.IsExact():
		extra := digits - kept // Flink drops a DECIMAL's fraction, though it keeps a DOUBLE's
		return onFirst(e, args, func(_ *Env, v value.Value) (value.Value, error) {
			n, ok := cutDigits(v.Wide(), t.Scale+max(extra, 0)).Rescale(min(extra, 0), 0)
			v = value.Wide(n)
			return orNull(value.Int(v.Int()*tick), ok && first <= v.Int() && v.Int() <= last && !v.IsWide())
		}), nil
	default:
		up, down := math.Pow10(max(kept-digits, 0)), math.Pow10(max(digits-kept, 0))
		return onFirst(e, args, func(_ *Env, v value.Value) (value.Value, error) {
			f := v.Float() * up / down
			return orNull(value.Int(int64(f)*tick), float64(first) <= f && f < float64(last+1))
		}), nil
	}
}

func toDate(_ *Env, pattern *timefmt.Pattern, args []value.Value) (value.Value, error) {
	t, ok := pattern.ParseLenient(args[0].Text())
	instant := t.Instant(time.UTC)
	return orNull(value.Int(value.FloorDiv(instant, value.Day)), ok && value.InRange(instant))
}

func format(env *Env, pattern *timefmt.Pattern, instant int64, zone *time.Location) (value.Value, error) {
	text, found := env.recentTimes.find(pattern, instant, zone)
	if !found {
		if !value.InRange(value.ToWall(instant, zone)) {
			return value.Null, nil
		}
		text = env.recentTimes.add(pattern, instant, zone)
	}
	return textResult(env, append(env.Arena.Buffer(len(text)), text...))
}

func dateFormat(e *Expr, args []Eval) (Eval, error) {
	t := e.Args[0].Type
	return withTimePattern(func(env *Env, pattern *timefmt.Pattern, v []value.Value) (value.Value, error) {
		if t.Kind == value.KindInstant {
			return format(env, pattern, v[0].Int(), env.zone())
		}
		return format(env, pattern, toWall(env, t.Kind, v[0]), time.UTC)
	})(e, args)
}

func reformat(env *Env, pattern *timefmt.Pattern, args []value.Value) (value.Value, error) {
	wall, ok := timefmt.ParseTimestamp(javaTrim(args[0].Text()))
	if !ok {
		return value.Null, nil
	}
	return format(env, pattern, wall, time.UTC)
}

func fromUnixTime(env *Env, pattern *timefmt.Pattern, args []value.Value) (value.Value, error) {
	if seconds := args[0].Float(); math.Abs(seconds) < float64(math.MaxInt64/value.Second/2) {
		return format(env, pattern, int64(seconds)*value.Second, env.zone())
	}
	return value.Null, nil
}

func unixTimestamp(env *Env, pattern *timefmt.Pattern, args []value.Value) (value.Value, error) {
	t, ok := pattern.ParseLenient(args[0].Text())
	return orNull(value.Int(t.LaterInstant(env.zone())/value.Second), ok)
}

func convertZone(e *Expr, args []Eval) (Eval, error) {
	prepareFrom, fromErr := cachedParser(e.Args[1], timefmt.Zone)
	prepareTo, toErr := cachedParser(e.Args[2], timefmt.Zone)
	return onAll(e, args, false, func(env *Env, v []value.Value) (value.Value, error) {
		from, fromErr := prepareFrom(v[1].Text())
		to, toErr := prepareTo(v[2].Text())
		t, ok := timefmt.SQL.ParseLenient(v[0].Text())
		if err := cmp.Or(fromErr, toErr); err != nil || !ok {
			return value.Null, err
		}
		return format(env, timefmt.SQL, t.LaterInstant(from), to)
	}), cmp.Or(fromErr, toErr)
}
