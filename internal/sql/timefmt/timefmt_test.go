package timefmt

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/value"
)

func shown(t Time, ok bool) string {
	if !ok {
		return ""
	}
	return time.UnixMicro(t.Instant(time.UTC)).UTC().Format("2006-01-02 15:04:05.999999")
}

func TestParse(t *testing.T) {
	for _, c := range []struct{ pattern, text, strict, lenient string }{
		{"yyyy-MM-dd HH:mm:ss", "2024-05-01 12:03:04", "2024-05-01 12:03:04", "2024-05-01 12:03:04"},
		{"yyyy-MM-dd HH:mm:ss", "2024-5-1 2:3:4 and more", "", "2024-05-01 02:03:04"},
		{"yyyy-MM-dd HH:mm:ss", "2024-05-01T12:03:04", "", ""},
		{"yyyy-MM-dd HH:mm:ss", "2023-02-30 24:00:00", "2023-03-01 00:00:00", "2023-03-03 00:00:00"},
		{"yyyy-MM-dd HH:mm:ss", "9999-12-31 24:00:00", "", ""},
		{"yyyy-MM-dd'T'HH:mm:ss.SSS'Z'", "2024-05-01T12:03:04.005Z", "2024-05-01 12:03:04.005", "2024-05-01 12:03:04.005"},
		{"yyyyMMddHHmmssSSS", "20240501120304005", "2024-05-01 12:03:04.005", "2024-05-01 12:03:04.005"},
		{"dd/MMM/yy:H Z", "01/May/24:5 -0130", "2024-05-01 06:30:00", "2024-05-01 06:30:00"},
		{"EEEE, MMMM d uuuu", "Monday, May 1 2024", "", "2024-05-01 00:00:00"},
		{"MMM h a", "jun 12 am", "", "1970-06-01 00:00:00"},
		{"yyyy-DDD[ HH[:mm]][X]", "2024-060 07+01", "2024-02-29 06:00:00", "2024-02-29 06:00:00"},
		{"YYYY-ww E", "2025-01 Mon", "2024-12-30 00:00:00", "2024-12-30 00:00:00"},
		{"yyyy hh VV", "2024 13 Asia/Tokyo", "2024-01-01 04:00:00", "2024-01-01 04:00:00"},
		{"k''K 'o''clock'", "24'0 o'clock", "1970-01-01 00:00:00", "1970-01-01 00:00:00"},
	} {
		p, err := Compile(c.pattern)
		require.NoError(t, err)
		require.Equal(t, c.strict, shown(p.Parse(c.text)), c)
		require.Equal(t, c.lenient, shown(p.ParseLenient(c.text)), c)
	}
}

func TestAppend(t *testing.T) {
	zone, err := Zone("Asia/Kolkata")
	require.NoError(t, err)
	at := time.Date(2024, 2, 3, 0, 4, 5, 678901000, zone).UnixMicro()
	for pattern, want := range map[string]string{
		"y yy uuuuu M MM MMM MMMM d DDD": "2024 24 02024 2 02 Feb February 3 034",
		"E EEEE Q QQQ QQQQ w":            "Sat Saturday 1 Q1 1st quarter 5",
		"H k K h a [mm:ss] S SSSSSSS n":  "0 24 0 12 AM 04:05 6 6789010 678901000",
		"X XXX xx Z ZZZZZ VV z 年":        "+0530 +05:30 +0530 +0530 +05:30 Asia/Kolkata IST 年",
	} {
		p, err := Compile(pattern)
		require.NoError(t, err)
		require.Equal(t, want, string(p.Append(nil, at, zone)))
	}
}

func TestRefusals(t *testing.T) {
	for pattern, want := range map[string]string{
		"yyyy G": `the letter "G"`, "ddd": `has "ddd"`, "'a": "never closed", "d]": `can't have "]"`, strings.Repeat("[", 99): `can't have "["`,
	} {
		_, err := Compile(pattern)
		require.ErrorContains(t, err, want)
	}
	for _, name := range []string{"", "Local", "Mars", "+19:00", "Europe//Paris"} {
		_, err := Zone(name)
		require.ErrorContains(t, err, "not a time zone")
	}
}

// Any text gives a time in range or none, the fast path changes no result, and
// a pattern with every field reads what it writes.
func FuzzPatterns(f *testing.F) {
	f.Add("yyyy-MM-dd HH:mm:ss.SSS'Z'", "2024-05-01 12:00:00.123Z", int64(0))
	f.Add("[yMMdd]['x'[h a]] QQQ w D n XXXXX", "20240501x1 PM Q2 18 122 5 +01:02:03", int64(-1))
	f.Add("yyyy-MM-dd HH:mm:ss.S", "2024-05-01 12:00:00.1", value.MaxTimestamp)
	complete, err := Compile("E yyyyMMMdd hh a mmssSSSSSS DDD XXX")
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, pattern, text string, micros int64) {
		micros = value.MinTimestamp + value.FloorMod(micros, value.MaxTimestamp-value.MinTimestamp)
		back, ok := complete.Parse(string(complete.Append(nil, micros, nil)))
		require.True(t, ok && back.Wall == micros)
		for _, parse := range []func(string) (int64, bool){ParseTimestamp, ParseRolling, ParseDate, ParseTime} {
			wall, ok := parse(text)
			require.True(t, !ok || value.InRange(wall))
		}
		p, err := Compile(pattern)
		if err != nil {
			return
		}
		for _, s := range []string{text, string(p.Append(nil, micros, nil))} {
			require.Equal(t, shown((&Pattern{items: p.items}).Parse(s)), shown(p.Parse(s)))
			got, ok := p.ParseLenient(s)
			require.True(t, !ok || value.InRange(got.Wall))
		}
	})
}

func TestTextIsTheSameThroughAPeriod(t *testing.T) {
	zone, err := Zone("Asia/Kathmandu")
	require.NoError(t, err)
	for letter, width := range maxWidths {
		pattern, err := Compile(strings.Repeat(string(letter), width))
		require.NoError(t, err)
		for _, zone := range []*time.Location{time.UTC, zone} {
			for _, instant := range []int64{-1, 0, 1714564809_123456} {
				first, last := pattern.Period(instant, zone)
				require.True(t, first <= instant && instant <= last)
				require.Equal(t, string(pattern.Append(nil, first, zone)), string(pattern.Append(nil, last, zone)), "%c", letter)
			}
		}
	}
}
