package pgstate

import (
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

var (
	timeType   = pgwire.For(value.TimestampType(3))
	bigintType = pgwire.For(value.BigIntType)
	intType    = pgwire.For(value.IntType)
)

// stamp makes a timestamp of wall-clock milliseconds.
func stamp(millis int64) value.Value { return operator.Timestamp(millis) }

// unstamp reads a timestamp field as wall-clock milliseconds.
func unstamp(field []byte) int64 { return operator.Millis(timeType.Decode(field)) }

// wall is wall-clock milliseconds as a query's argument or result.
type wall int64

func (w wall) TimestampValue() (pgtype.Timestamp, error) {
	switch stamp(int64(w)).Int() {
	case pgwire.MinusInfinity:
		return pgtype.Timestamp{InfinityModifier: pgtype.NegativeInfinity, Valid: true}, nil
	case pgwire.Infinity:
		return pgtype.Timestamp{InfinityModifier: pgtype.Infinity, Valid: true}, nil
	default:
		return pgtype.Timestamp{Time: time.UnixMilli(int64(w)).UTC(), Valid: true}, nil
	}
}

func (w *wall) ScanTimestamp(t pgtype.Timestamp) error {
	switch {
	case !t.Valid || t.InfinityModifier == pgtype.NegativeInfinity:
		*w = wall(windows.Dawn)
	case t.InfinityModifier == pgtype.Infinity:
		*w = wall(windows.Forever)
	default:
		*w = wall(t.Time.UnixMilli())
	}
	return nil
}

// mark is a time that something has reached, which reads better as NULL than as
// -infinity before it has reached any.
type mark int64

func (m mark) TimestampValue() (pgtype.Timestamp, error) {
	if int64(m) <= windows.Dawn/2 {
		return pgtype.Timestamp{}, nil
	}
	return wall(m).TimestampValue()
}

// millis is a length of time as a query's argument.
func millis(n int64) string { return strconv.FormatInt(n, 10) + " milliseconds" }

// bounds splits spans into two arguments.
func bounds(spans []windows.Span) (starts, ends []wall) {
	for _, span := range spans {
		starts, ends = append(starts, wall(span.Start)), append(ends, wall(span.End))
	}
	return starts, ends
}

// WrongUnit is what to say of a watermark that is InJanuary1970.
const WrongUnit = "events fall in January 1970, as epoch seconds do when they are read as milliseconds; " +
	"for seconds, use TO_TIMESTAMP_LTZ(x, 0)"

// InJanuary1970 reports whether a watermark is where the seconds of the years from
// about 1985 to 2054 land when they are taken for milliseconds.
func InJanuary1970(watermark int64) bool {
	const day = 24 * 60 * 60 * 1000
	return 5*day <= watermark && watermark < 31*day
}
