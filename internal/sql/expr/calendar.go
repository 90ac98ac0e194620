package expr

import (
	"slices"
	"time"

	"pgweir/internal/sql/value"
)

var (
	temporal = paramOf("DATE, TIME or TIMESTAMP", isTemporal).orNull(value.TimestampType(3))
	// temporalOrText reads text as a TIMESTAMP, as Flink does in a function of one.
	temporalOrText = param{name: temporal.name, accept: func(arg *Expr) (*Expr, error) {
		if arg.Type.Kind == value.KindString {
			return Cast(arg, value.TimestampType(6))
		}
		return temporal.accept(arg)
	}}

	calendar = []declaration{
		declareClock("CURRENT_TIMESTAMP", value.InstantType(3)).withAliases("NOW", "CURRENT_ROW_TIMESTAMP"),
		declareClock("PROCTIME", value.InstantType(3)),
		declareClock("LOCALTIMESTAMP", value.TimestampType(3)),
		declareClock("CURRENT_DATE", value.DateType),
		declareClock("CURRENT_TIME", value.TimeType(0)).withAliases("LOCALTIME"),
		declare(OpWatermark, derives(watermarkType, paramOf("the event time", value.Type.IsTimestamp)), nullable(watermark)).asVolatile(),
		declare("EXTRACT", takes(value.BigIntType, constantText, temporalOrText), extract),
		declare("EXTRACT", takes(value.BigIntType, constantText, interval), extractFromInterval),
		declareExtract("YEAR", "YEAR"), declareExtract("QUARTER", "QUARTER"), declareExtract("MONTH", "MONTH"), declareExtract("WEEK", "WEEK"),
		declareExtract("DAYOFYEAR", "DOY"), declareExtract("DAYOFMONTH", "DAY").withAliases("DAY"), declareExtract("DAYOFWEEK", "DOW"),
		declareExtract("HOUR", "HOUR"), declareExtract("MINUTE", "MINUTE"), declareExtract("SECOND", "SECOND"),
		declare("FLOOR", derives(firstType, temporal, constantText), roundToUnit(false)),
		declare("CEIL", derives(firstType, temporal, constantText), roundToUnit(true)).withAliases("CEILING"),
		declare("LAST_DAY", takes(value.DateType, paramCastTo("DATE or TIMESTAMP", isDated, value.DateType)), unary(lastDay)),
	}
)

// zoneOf returns the job's zone if the text of a type depends on it.
func zoneOf(env *Env, t value.Type) *time.Location {
	if t.Kind == value.KindInstant || t.IsNested() {
		return env.zone()
	}
	return time.UTC
}

// toWall returns any kind of time as a TIMESTAMP. A TIME falls on the first day of 1970.
func toWall(env *Env, kind value.Kind, v value.Value) int64 {
	switch kind {
	case value.KindDate:
		return v.Int() * value.Day
	case value.KindInstant:
		return value.ToWall(v.Int(), env.zone())
	default:
		return v.Int()
	}
}

// fromWall undoes toWall, and reports whether the result is in range.
func fromWall(env *Env, kind value.Kind, wall int64) (value.Value, bool) {
	switch kind {
	case value.KindDate:
		return value.Int(value.FloorDiv(wall, value.Day)), value.InRange(wall)
	case value.KindTime:
		return value.Int(value.FloorMod(wall, value.Day)), true
	case value.KindInstant:
		wall = value.FromWall(wall, env.zone())
	}
	return value.Int(wall), value.InRange(wall)
}

func wallTime(wall int64) time.Time { return time.UnixMicro(wall).UTC() }

// declareClock declares a function that returns the present time as a type.
func declareClock(name string, t value.Type) declaration {
	return declare(name, takes(t), strict(func(env *Env, _ []value.Value) (value.Value, error) {
		now := value.Truncate(env.now(), t.Precision)
		if t.Kind == value.KindInstant {
			return value.Int(now), nil
		}
		return orNull(fromWall(env, t.Kind, value.ToWall(now, env.zone())))
	})).asVolatile()
}

// OpWatermark is the function that reads Env.Watermark.
const OpWatermark = "CURRENT_WATERMARK"

func watermarkType(args []*Expr) (value.Type, error) {
	return value.Type{Kind: args[0].Type.Kind, Precision: 3}, nil
}

func watermark(env *Env, e *Expr, _ []value.Value) (value.Value, error) {
	if env.Watermark.IsNull() {
		return value.Null, nil
	}
	return orNull(fromWall(env, e.Type.Kind, env.Watermark.Int()))
}

// extractors are what EXTRACT finds in a wall-clock time.
var extractors = map[string]func(time.Time) int{
	"MILLENNIUM":  func(t time.Time) int { return (t.Year() + 999) / 1000 },
	"CENTURY":     func(t time.Time) int { return (t.Year() + 99) / 100 },
	"DECADE":      func(t time.Time) int { return t.Year() / 10 },
	"YEAR":        time.Time.Year,
	"ISOYEAR":     func(t time.Time) int { year, _ := t.ISOWeek(); return year },
	"QUARTER":     func(t time.Time) int { return (int(t.Month()) + 2) / 3 },
	"MONTH":       func(t time.Time) int { return int(t.Month()) },
	"WEEK":        func(t time.Time) int { _, week := t.ISOWeek(); return week },
	"DOY":         time.Time.YearDay,
	"DAY":         time.Time.Day,
	"DOW":         func(t time.Time) int { return int(t.Weekday()) + 1 },
	"ISODOW":      func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 },
	"HOUR":        time.Time.Hour,
	"MINUTE":      time.Time.Minute,
	"SECOND":      time.Time.Second,
	"MILLISECOND": func(t time.Time) int { return t.Nanosecond() / 1e6 },
	"MICROSECOND": func(t time.Time) int { return t.Nanosecond() / 1e3 },
	"NANOSECOND":  time.Time.Nanosecond,
	"EPOCH":       func(t time.Time) int { return int(t.Unix()) },
}

var clockParts = []string{"HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND", "NANOSECOND", "EPOCH"}

// declareExtract declares a function that is short for EXTRACT of one unit.
func declareExtract(name, unit string) declaration {
	return declare(name, takes(value.BigIntType, temporalOrText), func(e *Expr, args []Eval) (Eval, error) {
		return extracting(Literal(value.String(unit), value.StringType), e, args)
	})
}

func extract(e *Expr, args []Eval) (Eval, error) {
	return extracting(e.Args[0], &Expr{Args: e.Args[1:]}, args[1:])
}

// extracting finds a unit in a call's first argument.
func extracting(unit, e *Expr, args []Eval) (Eval, error) {
	find, err := keyword(unit, extractors)
	kind := e.Args[0].Type.Kind
	if err == nil && kind == value.KindTime && !slices.Contains(clockParts, unit.Value.Text()) {
		err = errNoDate
	}
	return onFirst(e, args, func(env *Env, v value.Value) (value.Value, error) {
		return intResult(find(wallTime(toWall(env, kind, v))))
	}), err
}

// floor returns the start of the unit that holds a wall-clock time.
func (u unit) floor(wall int64) int64 {
	const sunday = 3 * value.Day // the first of 1970; Flink's FLOOR starts weeks there
	if u.months == 0 {
		return wall - value.FloorMod(wall-sunday, u.micros)
	}
	year, month, _ := wallTime(wall).Date()
	months := int64(year)*12 + int64(month) - 1
	if u.months > 120 { // centuries and millennia start in their year 1
		months -= 12
		months += 12 - value.FloorMod(months, u.months)
	} else {
		months -= months % u.months
	}
	return time.Date(0, time.Month(months+1), 1, 0, 0, 0, 0, time.UTC).UnixMicro()
}

// roundToUnit is FLOOR(time TO unit), or with up set CEIL.
func roundToUnit(up bool) compiler {
	return func(e *Expr, args []Eval) (Eval, error) {
		u, err := unitFor(e.Args[1], e.Type)
		kind := e.Type.Kind
		return onFirst(e, args, func(env *Env, v value.Value) (value.Value, error) {
			wall := toWall(env, kind, v)
			start := u.floor(wall)
			// Flink takes a DATE for the whole of its day, which ends where the next begins.
			if up && (start != wall || kind == value.KindDate && u.micros == value.Day) {
				start = addMonths(start, u.months) + u.micros
			}
			// In an hour that the clocks repeat, stay on the same side of the change.
			sameSide := v.Int() + start - wall
			withinDay := kind == value.KindInstant && u.months == 0 && u.micros < value.Day
			if withinDay && value.ToWall(sameSide, env.zone()) == start && value.InRange(sameSide) {
				return value.Int(sameSide), nil
			}
			result, ok := fromWall(env, kind, start)
			if !ok {
				return value.Null, overflow(e, v, e.Args[1].Value)
			}
			return result, nil
		}), err
	}
}

func lastDay(_ *Env, v value.Value) (value.Value, error) {
	year, month, day := wallTime(v.Int() * value.Day).Date()
	return value.Int(v.Int() + int64(value.DaysIn(year, int(month))-day)), nil
}
