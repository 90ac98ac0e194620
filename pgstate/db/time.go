package db

import (
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// The types of columns that many statements have.
var (
	timeType   = pgwire.For(value.TimestampType(3))
	BigintType = pgwire.For(value.BigIntType)
	IntType    = pgwire.For(value.IntType)
)

// Timestamp makes a timestamp of wall-clock milliseconds.
func Timestamp(millis int64) value.Value { return operator.Timestamp(millis) }

// DecodeMillis reads a timestamp field as wall-clock milliseconds.
func DecodeMillis(field []byte) int64 { return operator.Millis(timeType.Decode(field)) }

// WallTime is wall-clock milliseconds as a query's argument or result.
type WallTime int64

func (w WallTime) TimestampValue() (pgtype.Timestamp, error) {
	switch Timestamp(int64(w)).Int() {
	case pgwire.MinusInfinity:
		return pgtype.Timestamp{InfinityModifier: pgtype.NegativeInfinity, Valid: true}, nil
	case pgwire.Infinity:
		return pgtype.Timestamp{InfinityModifier: pgtype.Infinity, Valid: true}, nil
	default:
		return pgtype.Timestamp{Time: time.UnixMilli(int64(w)).UTC(), Valid: true}, nil
	}
}

func (w *WallTime) ScanTimestamp(t pgtype.Timestamp) error {
	switch {
	case !t.Valid || t.InfinityModifier == pgtype.NegativeInfinity:
		*w = WallTime(windows.MinTime)
	case t.InfinityModifier == pgtype.Infinity:
		*w = WallTime(windows.MaxTime)
	default:
		*w = WallTime(t.Time.UnixMilli())
	}
	return nil
}

// ReachedTime is a time that something has reached, which reads better as NULL than as
// -infinity before it has reached any.
type ReachedTime int64

func (m ReachedTime) TimestampValue() (pgtype.Timestamp, error) {
	if int64(m) <= windows.MinTime/2 {
		return pgtype.Timestamp{}, nil
	}
	return WallTime(m).TimestampValue()
}

// Interval is a length of time as a query's argument.
func Interval(n int64) string { return strconv.FormatInt(n, 10) + " milliseconds" }

// SplitSpans splits spans into two arguments.
func SplitSpans(spans []windows.Span) (starts, ends []WallTime) {
	for _, span := range spans {
		starts = append(starts, WallTime(span.Start))
		ends = append(ends, WallTime(span.End))
	}
	return starts, ends
}
