package value

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"
)

const draws = 5000

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// draw favours no size of number, and often gives the extremes.
func draw(r *rand.Rand) Int128 {
	if r.IntN(10) == 0 {
		return []Int128{{}, Int128Of(-1), {Hi: math.MinInt64}, {Hi: math.MaxInt64, Lo: math.MaxUint64}, Int128Of(5)}[r.IntN(5)]
	}
	n := Int128{Hi: int64(r.Uint64()), Lo: r.Uint64()}.Big()
	small, _ := Int128FromBig(n.Rsh(n, r.UintN(128)))
	return small
}

func ratio(n Int128, scale int) *big.Rat {
	return new(big.Rat).SetFrac(n.Big(), powersOfTen[scale].Big())
}

// rounded returns the digits of x at a scale; FloatString rounds half away from zero.
func rounded(x *big.Rat, scale int) *big.Int {
	n, _ := new(big.Int).SetString(strings.Replace(x.FloatString(scale), ".", "", 1), 10)
	return n
}

func TestInt128AgreesWithBig(t *testing.T) {
	r, limit := seeded(), new(big.Int).Lsh(big.NewInt(1), 127)
	for range draws {
		a, b, from, other, to := draw(r), draw(r), r.IntN(39), r.IntN(39), r.IntN(39)
		expect := func(want *big.Int) func(Int128, bool) {
			return func(got Int128, ok bool) {
				t.Helper()
				require.Equal(t, want.Cmp(limit) < 0 && want.Cmp(new(big.Int).Neg(limit)) >= 0, ok, "%v %v", a, b)
				require.True(t, !ok || want.Cmp(got.Big()) == 0, "%v %v", a, b)
			}
		}
		expect(new(big.Int).Add(a.Big(), b.Big()))(a.Add(b))
		expect(new(big.Int).Sub(a.Big(), b.Big()))(a.Sub(b))
		expect(new(big.Int).Mul(a.Big(), b.Big()))(a.Mul(b))
		expect(rounded(ratio(a, from), to))(a.Rescale(from, to))
		if b.Sign() != 0 {
			expect(rounded(new(big.Rat).Quo(ratio(a, from), ratio(b, other)), to))(Divide(a, from, b, other, to))
		}
		f, _ := ratio(a, from).Float64()
		require.Equal(t, math.Float64bits(f), math.Float64bits(a.Float(from)))
		require.Equal(t, a.Big().Cmp(b.Big()), a.Cmp(b))
		require.Equal(t, a.Big().CmpAbs(powersOfTen[to].Big()) < 0, a.Fits(to))
		require.Equal(t, ratio(a, from).FloatString(from), string(AppendText(nil, DecimalType(38, from), Wide(a), nil)))
	}
}

func TestNumberParsersAgreeWithBigAndStrconv(t *testing.T) {
	r := seeded()
	for range draws {
		from, scale := r.IntN(20), r.IntN(39)
		s := ratio(draw(r), from).FloatString(from)
		if r.IntN(2) == 0 {
			s += "e" + strconv.Itoa(r.IntN(80)-40)
		}
		exact, _ := new(big.Rat).SetString(s)
		want := rounded(exact, scale)
		got, ok := ParseDecimal(s, MaxPrecision, scale)
		require.Equal(t, want.CmpAbs(powersOfTen[MaxPrecision].Big()) < 0, ok, s)
		require.True(t, !ok || want.Cmp(got.Wide().Big()) == 0, s)

		nearest, err := strconv.ParseFloat(s, 64)
		require.NoError(t, err)
		f, ok := ParseFloat(s)
		require.True(t, ok && f == nearest, s)
	}
}

func TestParsersRefuse(t *testing.T) {
	for _, s := range []string{"", ".", "-", "1e", "e1", "0x10", "1_0", "1.2.3", " 1", "--1", "1e+"} {
		_, isDecimal := ParseDecimal(s, 10, 2)
		_, isFloat := ParseFloat(s)
		require.False(t, isDecimal || isFloat, s)
	}
	for _, s := range []string{
		"2024-05-01", "2023-02-29 00:00", "0000-01-01 00:00", "2024-05-01 24:00", "2024-05-01 00:00:60", "2024-05-01 00:00:0",
		"2024-05-01 00:00:00.1234567890", "2024-05-01 00:00+19:00", "2024-05-01 00:00 ", "0001-01-01 00:00+01", "2024-05-01_00:00",
	} {
		_, _, _, ok := ParseTimestamp(s)
		require.False(t, ok, s)
	}
}

func TestTimesAgreeWithTime(t *testing.T) {
	r := seeded()
	require.Equal(t, time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro(), MinTimestamp)
	require.Equal(t, time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()-1, MaxTimestamp)
	for range draws {
		micros := MinTimestamp + Day + r.Int64N(MaxTimestamp-MinTimestamp-2*Day)
		at := time.UnixMicro(micros)
		s := at.In(time.FixedZone("", (r.IntN(48)-24)*1800)).Format(time.RFC3339Nano)
		wall, offset, hasOffset, ok := ParseTimestamp(s)
		require.True(t, ok && hasOffset, s)
		require.Equal(t, micros, wall-int64(offset)*Second, s)
		require.Equal(t, at.UTC().Format("2006-01-02 15:04:05.000"), string(AppendText(nil, TimestampType(3), Int(micros), nil)))
		require.Equal(t, at.UnixMilli()*1000, Truncate(micros, 3))
	}
}

func TestGapsMoveForwardAndOverlapsTakeTheEarlier(t *testing.T) {
	for _, c := range []struct{ zone, wall, instant string }{
		{"America/New_York", "2024-03-10 02:30", "2024-03-10 07:30"},
		{"America/New_York", "2024-03-10 03:00", "2024-03-10 07:00"},
		{"America/New_York", "2024-11-03 01:30", "2024-11-03 05:30"},
		{"America/New_York", "2024-11-03 02:00", "2024-11-03 07:00"},
		{"Europe/Paris", "2024-10-27 02:30", "2024-10-27 00:30"},
		{"Pacific/Apia", "2011-12-30 12:00", "2011-12-30 22:00"},
	} {
		zone, err := time.LoadLocation(c.zone)
		require.NoError(t, err)
		wall, _, _, _ := ParseTimestamp(c.wall)
		require.Equal(t, c.instant, time.UnixMicro(FromWall(wall, zone)).UTC().Format("2006-01-02 15:04"), c)
	}
}

func TestTextAndJSON(t *testing.T) {
	for _, c := range []struct {
		t          Type
		v          Value
		text, json string
	}{
		{BooleanType, Bool(true), "TRUE", "true"},
		{DoubleType, Float(1e7), "1.0E7", "1.0E7"},
		{DoubleType, Float(0.001), "0.001", "0.001"},
		{DoubleType, Float(math.Inf(-1)), "-Infinity", `"-Infinity"`},
		{FloatType, Float(float64(float32(0.1))), "0.1", "0.1"},
		{StringType, String("a\"\n\r\x01"), "a\"\n\r\x01", `"a\"\n\r\u0001"`},
		{BytesType, String("hi"), "hi", `"aGk="`},
		{DateType, Int(-1), "1969-12-31", `"1969-12-31"`},
		{TimeType(0), Int(10 * Hour), "10:00:00", `"10:00:00"`},
		{InstantType(3), Int(120000), "1970-01-01 00:00:00.120", `"1970-01-01 00:00:00.12Z"`},
		{MonthsType, Int(-14), "-1-02", `"-1-02"`},
		{MapType(IntType, StringType), List([]Value{Int(1), Null, Int(2), String("")}), "{1=NULL, 2=}", `{"1":null,"2":""}`},
		{RowType(Field{Name: "a", Type: ArrayType(IntType)}), List([]Value{List(nil)}), "([])", `{"a":[]}`},
	} {
		require.Equal(t, c.text, string(AppendText(nil, c.t, c.v, time.UTC)))
		require.Equal(t, c.json, string(AppendJSON(nil, c.t, c.v)))
		require.True(t, json.Valid([]byte(c.json)))
	}
	require.Equal(t, `"a`+strings.Repeat("é", 29)+`"...`, Describe(StringType, String("a"+strings.Repeat("é", 99))))
}

func TestCompareIsATotalOrder(t *testing.T) {
	ascending := []Value{Null, Float(math.Inf(-1)), Float(0), Float(math.Inf(1)), Float(math.NaN())}
	for i, a := range ascending {
		for j, b := range ascending {
			require.Equal(t, min(max(i-j, -1), 1), Compare(DoubleType, a, b))
		}
	}
	require.Zero(t, Compare(DoubleType, Float(0), Float(math.Copysign(0, -1))))
	require.Equal(t, 1, Compare(BigIntType, Wide(Int128{Hi: 1}), Int(5)))
}

func TestCloneOutlivesItsArena(t *testing.T) {
	var arena Arena
	items, texts := arena.Items(1), ArrayType(StringType)
	items[0] = arena.Keep(append(arena.Buffer(2), "ab"...))
	kept := Clone(texts, List(items))
	arena.Reset()
	arena.Keep(append(arena.Buffer(2), "cd"...))
	require.Equal(t, "[ab]", string(AppendText(nil, texts, kept, nil)))
}

func TestParsersDoNotAllocate(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(10, func() {
		ParseDecimal("-12345678901234567890.125e1", 38, 1)
		ParseFloat("1.2345678901234567890e3")
		ParseTimestamp("2024-05-01T12:00:00.123+02:00")
	}))
}
