package expr

import (
	"slices"
	"time"

	"pgweir/internal/sql/value"
)

var (
	temporal = kept("DATE, TIME or TIMESTAMP", isTemporal).orNull(value.TimestampType(3))
	// moment reads text as a TIMESTAMP, as Flink does in a function of one.
	moment = param{name: temporal.name, accept: func(arg *Expr) (*Expr, error) {
		if arg.Type.Kind == value.KindString {
			return Cast(arg, value.TimestampType(6))
		}
		return temporal.accept(arg)
	}}

	calendar = []declaration{
		clock("CURRENT_TIMESTAMP", value.InstantType(3)).also("NOW", "CURRENT_ROW_TIMESTAMP"),
		clock("PROCTIME", value.InstantType(3)),
		clock("LOCALTIMESTAMP", value.TimestampType(3)),
		clock("CURRENT_DATE", value.DateType),
		clock("CURRENT_TIME", value.TimeType(0)).also("LOCALTIME"),
		declare("EXTRACT", takes(value.BigIntType, constantText, moment), extract),
		declare("EXTRACT", takes(value.BigIntType, constantText, interval), extractFromInterval),
		part("YEAR", "YEAR"), part("QUARTER", "QUARTER"), part("MONTH", "MONTH"), part("WEEK", "WEEK"),
		part("DAYOFYEAR", "DOY"), part("DAYOFMONTH", "DAY").also("DAY"), part("DAYOFWEEK", "DOW"),
		part("HOUR", "HOUR"), part("MINUTE", "MINUTE"), part("SECOND", "SECOND"),
		declare("FLOOR", derives(firstType, temporal, constantText), toUnit(false)),
		declare("CEIL", derives(firstType, temporal, constantText), toUnit(true)).also("CEILING"),
		declare("LAST_DAY", takes(value.DateType, converted("DATE or TIMESTAMP", isDated, value.DateType)), unary(lastDay)),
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

func civil(wall int64) time.Time { return time.UnixMicro(wall).UTC() }

func clock(name string, t value.Type) declaration {
	return declare(name, takes(t), strict(func(env *Env, _ []value.Value) (value.Value, error) {
		now := value.Truncate(env.now(), t.Precision)
		if t.Kind == value.KindInstant {
			return value.Int(now), nil
		}
		return orNull(fromWall(env, t.Kind, value.ToWall(now, env.zone())))
	})).changing()
}

// parts are what EXTRACT finds in a wall-clock time.
var parts = map[string]func(time.Time) int{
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

func part(name, unit string) declaration {
	return declare(name, takes(value.BigIntType, moment), func(e *Expr, args []Eval) (Eval, error) {
		return extracting(Literal(value.String(unit), value.StringType), e, args)
	})
}

func extract(e *Expr, args []Eval) (Eval, error) {
	return extracting(e.Args[0], &Expr{Args: e.Args[1:]}, args[1:])
}

// extracting finds a unit in a call's first argument.
func extracting(unit, e *Expr, args []Eval) (Eval, error) {
	find, err := keyword(unit, parts)
	kind := e.Args[0].Type.Kind
	if err == nil && kind == value.KindTime && !slices.Contains(clockParts, unit.Value.Text()) {
		err = errNoDate
	}
	return onFirst(e, args, func(env *Env, v value.Value) (value.Value, error) {
		return count(find(civil(toWall(env, kind, v))))
	}), err
}

// floor returns the start of the unit that holds a wall-clock time.
func (u unit) floor(wall int64) int64 {
	const sunday = 3 * value.Day // the first of 1970; Flink's FLOOR starts weeks there
	if u.months == 0 {
		return wall - value.FloorMod(wall-sunday, u.micros)
	}
	year, month, _ := civil(wall).Date()
	months := int64(year)*12 + int64(month) - 1
	if u.months > 120 { // centuries and millennia start in their year 1
		months -= 12
		months += 12 - value.FloorMod(months, u.months)
	} else {
		months -= months % u.months
	}
	return time.Date(0, time.Month(months+1), 1, 0, 0, 0, 0, time.UTC).UnixMicro()
}

func toUnit(up bool) compiler {
	return func(e *Expr, args []Eval) (Eval, error) {
		u, err := unitFor(e.Args[1], e.Type)
		kind := e.Type.Kind
		return onFirst(e, args, func(env *Env, v value.Value) (value.Value, error) {
			wall := toWall(env, kind, v)
			start := u.floor(wall)
			if up && start != wall {
				start = addMonths(start, u.months) + u.micros
			}
			// In an hour that the clocks repeat, stay on the same side of the change.
			if same := v.Int() + start - wall; kind == value.KindInstant && u.months == 0 && u.micros < value.Day &&
				value.ToWall(same, env.zone()) == start && value.InRange(same) {
				return value.Int(same), nil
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
	year, month, day := civil(v.Int() * value.Day).Date()
	return value.Int(v.Int() + int64(value.DaysIn(year, int(month))-day)), nil
}
