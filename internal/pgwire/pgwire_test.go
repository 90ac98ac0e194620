package pgwire

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/value"
	"pgweir/internal/sql/value/valuetest"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// throughPostgres returns a value's text as Postgres has it, and the value read back.
func throughPostgres(t *testing.T, conn *pgx.Conn, wire Type, v value.Value) (string, value.Value) {
	t.Helper()
	tuple, err := Encode(nil, []Type{wire}, []value.Value{v})
	require.NoError(t, err)
	result := conn.PgConn().ExecParams(t.Context(), "SELECT x::text, x FROM unnest($1::"+wire.Name+"[]) AS x",
		Arrays([]Type{wire}, []Tuple{tuple}), nil, []int16{1}, []int16{1}).Read()
	require.NoError(t, result.Err)
	return string(result.Rows[0][0]), wire.Decode(result.Rows[0][1])
}

func connect(t *testing.T) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), testenv.Postgres(t))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

func TestPostgresReadsEachType(t *testing.T) {
	conn := connect(t)
	for _, c := range []struct {
		t    value.Type
		v    value.Value
		want string
	}{
		{value.BooleanType, value.Bool(true), "true"},
		{value.TinyIntType, value.Int(-5), "-5"},
		{value.IntType, value.Int(-1 << 31), "-2147483648"},
		{value.BigIntType, value.Int(1 << 60), "1152921504606846976"},
		{value.FloatType, value.Float(0.5), "0.5"},
		{value.DoubleType, value.Float(-0.1), "-0.1"},
		{value.StringType, value.String("zürich"), "zürich"},
		{value.BytesType, value.String("\x00\xff"), `\x00ff`},
		{value.DateType, value.Int(-1), "1969-12-31"},
		{value.TimeType(3), value.Int(61_500_000), "00:01:01.5"},
		{value.TimestampType(6), value.Int(-1), "1969-12-31 23:59:59.999999"},
		{value.TimestampType(3), value.Int(Infinity), "infinity"},
		{value.IntervalType, value.Int(-90_000_000), "-00:01:30"},
		{value.MonthsType, value.Int(-14), "-1 years -2 mons"},
		{value.IntType, value.Null, ""},
	} {
		text, back := throughPostgres(t, conn, For(c.t), c.v)
		require.Equal(t, c.want, text)
		require.Zero(t, value.Compare(c.t, c.v, back), c.want)
	}
}

func TestPostgresReadsEveryDecimal(t *testing.T) {
	conn, random := connect(t), rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		digits := []byte(strings.Repeat("0", 1+random.IntN(value.MaxPrecision)))
		for i := range digits {
			digits[i] += byte(random.IntN(10) * random.IntN(2))
		}
		v, ok := value.ParseDecimal([]string{"", "-"}[random.IntN(2)]+string(digits), value.MaxPrecision, 0)
		require.True(t, ok)
		decimal := value.DecimalType(value.MaxPrecision, random.IntN(value.MaxPrecision+1))
		text, back := throughPostgres(t, conn, For(decimal), v)
		require.Equal(t, string(value.AppendText(nil, decimal, v, time.UTC)), text)
		require.Equal(t, v.Wide(), back.Wide())
	}
}

func TestWhatPostgresWouldRefuseIsRefusedFirst(t *testing.T) {
	for want, c := range map[string]struct {
		t value.Type
		v value.Value
	}{
		`"2147483648" is out of range for integer`:          {value.IntType, value.Int(1 << 31)},
		`"18446744073709551616" is out of range for bigint`: {value.BigIntType, value.Wide(value.Int128{Hi: 1})},
		"NUL":           {value.StringType, value.String("a\x00")},
		"invalid UTF-8": {value.StringType, value.String("\xff")},
	} {
		_, err := Encode(nil, []Type{For(c.t)}, []value.Value{c.v})
		require.ErrorContains(t, err, want)
	}
}

func TestNestedStateComesBackExactly(t *testing.T) {
	conn := connect(t)
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		typ := value.ArrayType(valuetest.Type(random, 2))
		v := valuetest.Value(random, typ)
		text, back := throughPostgres(t, conn, ForState(typ), v)
		require.Zero(t, value.CompareExact(typ, v, back), "%s of type %s came back as %s", text, typ, value.Describe(typ, back))
	}
}
