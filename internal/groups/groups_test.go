package groups

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

var (
	sampleFields = []value.Field{
		{Type: value.StringType}, {Type: value.BigIntType}, {Type: value.DoubleType},
		{Type: value.DecimalType(38, 2)}, {Type: value.BooleanType}, {Type: value.StringType},
	}
	sampleRow = []value.Value{
		value.String("zürich"), value.Int(math.MinInt64), value.Float(-1.5),
		value.Wide(value.Int128{Hi: -7, Lo: 9}), value.Null, value.String(""),
	}
)

func TestKeysDecodeToWhatWasEncoded(t *testing.T) {
	codec := NewCodec(sampleFields)
	key, decoded := codec.Append(nil, sampleRow), make([]value.Value, len(sampleRow))
	require.Equal(t, len(key), codec.Decode(key, decoded))
	for i, field := range sampleFields {
		require.Zero(t, value.Compare(field.Type, sampleRow[i], decoded[i]), i)
	}
}

// State tables hold these hashes, so a change here needs a migration.
func TestStoredEncodingDoesNotChange(t *testing.T) {
	key := NewCodec(sampleFields).Append(nil, sampleRow)
	require.Equal(t, "\x08zürich"+"\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"+"\x01\xbf\xf8\x00\x00\x00\x00\x00\x00"+"\x02\x12\x0d"+"\x00"+"\x01", string(key))
	// XXH64 of nothing is ef46db3751d8e999.
	require.Equal(t, int64(0x51d8e999), Hash(nil))
}

func TestEqualFloatsAreOneKey(t *testing.T) {
	key := func(f float64) []byte {
		return NewCodec([]value.Field{{Type: value.DoubleType}}).Append(nil, []value.Value{value.Float(f)})
	}
	require.Equal(t, key(0), key(math.Copysign(0, -1)))
	require.Equal(t, key(math.NaN()), key(math.Float64frombits(0xfff0000000000001)))
}

func TestTableAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var size int
	var state aggregate.State
	table, want := NewTable(aggregate.NewLayout(nil, nil, false), false, &size), map[string]int64{}
	for range 60_000 {
		n := random.IntN(20_000)
		key := strings.Repeat("\x00", n%11) + string(rune(n/11))
		if n%5000 == 0 {
			key += strings.Repeat("long", keyPageBytes/2)
		}
		table.State(table.Find([]byte(key)), &state)
		state.Words[0]++
		want[key]++
	}
	got := map[string]int64{}
	for i := range table.Len() {
		table.State(i, &state)
		got[string(table.Key(nil, i))] = state.Rows()
		require.Equal(t, i, table.Lookup(table.Key(nil, i)))
	}
	require.Equal(t, want, got)
	require.Equal(t, -1, table.Lookup([]byte("absent")))
	require.Greater(t, size, 16*table.Len())
}

func TestRadixSortAgreesWithComparing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 257, 1000, 100_000} {
		for _, varying := range []uint64{0, 1, 0xfff, 1<<63 | 0xff, math.MaxUint64} {
			entries := make([]Ranked, count)
			for i := range entries {
				entries[i] = Ranked(random.Uint64()&varying | 1<<40)
			}
			want := slices.Sorted(slices.Values(entries))
			RadixSort(entries)
			require.True(t, slices.Equal(want, entries), "%d entries, bits %x", count, varying)
		}
	}
}
