package decode

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

var jsonFormat = settings{"format": "json"}

func TestJSONValues(t *testing.T) {
	const bad = "null; fault 0: field v..."
	for _, c := range []struct {
		value.Type
		pairs []string
	}{
		{value.IntType, []string{
			`1`, `1`, `-0`, `0`, `1.9`, `1`, `-1.9`, `-1`, `2.5E1`, `25`, `"12"`, `12`, `" +5 "`, `5`, `"007"`, `7`, `"1.0"`, `1`,
			`""`, `null`, `NaN`, `null`, `null`, `null`, `-2147483648`, `-2147483648`,
			`"1.5"`, `null; fault 0: field v: "1.5" can't be read as INT`, `3000000000`, `null; fault 0: field v: "3000000000" can't be read as INT`,
			`true`, bad, `Infinity`, bad, `[1]`, bad, `1e999`, bad, `"NaN"`, bad,
		}},
		{value.BigIntType, []string{
			`1700000000123.999`, `1700000000123`, `1.700000000123E12`, `1700000000123`, `"-9007199254740993"`, `-9007199254740993`,
			`9223372036854775807`, `9223372036854775807`, `-9223372036854775808`, `-9223372036854775808`, `9223372036854775808`, bad,
		}},
		{value.DoubleType, []string{`-0.0`, `-0.0`, `".5"`, `0.5`, `"NaN"`, `"NaN"`, `NaN`, `null`, `-Infinity`, `"-Infinity"`, `0.30000000000000004`, `0.30000000000000004`, `"1,5"`, bad}},
		{value.FloatType, []string{`0.1`, `0.1`}},
		{value.DecimalType(5, 2), []string{`3.1`, `3.10`, `"1e2"`, `100.00`, `-0.005`, `-0.01`, `999.99`, `999.99`, `999.995`, bad, `1000`, bad}},
		{value.BooleanType, []string{`true`, `true`, `"FALSE"`, `false`, `1`, `true`, `0`, `false`, `"yes"`, `true`, `"no"`, `false`, `""`, `null`, `2`, bad, `"maybe"`, bad}},
		{value.StringType, []string{
			`""`, `""`, `"a\u00e9\ud83d\ude00\n\/"`, `"aé😀\n/"`, "\"a\tb\"", `"a\tb"`, `"ünïcödé text"`, `"ünïcödé text"`, `-1.50`, `"-1.50"`, `true`, `"true"`, `NaN`, `null`,
			`{"b": 1, "a": [null, "\u00e9 \""]}`, `"{\"b\":1,\"a\":[null,\"é \\\"\"]}"`,
			`"a\u0000b"`, bad, "\"a\x00b\"", bad, "\"long enough \xff\"", bad, `"\ud83d"`, bad, `"\ude00\ud83d"`, bad,
		}},
		{value.BytesType, []string{`"AP8="`, `"AP8="`, `"?"`, bad}},
		{value.DateType, []string{`"2024-02-29"`, `"2024-02-29"`, `"2023-02-29"`, bad}},
		{value.TimeType(0), []string{`"12:30:01.9"`, `"12:30:01"`}},
		{value.TimestampType(3), []string{
			`"2024-05-01 12:00:09.9999"`, `"2024-05-01 12:00:09.999"`, `"2024-05-01T12:00"`, `"2024-05-01 12:00:00"`,
			`"2024-05-01T12:00:00Z"`, `"2024-05-01 14:00:00"`, `"2024-05-01T12:00:00+02:00"`, `"2024-05-01 12:00:00"`,
			`"9999-12-31 23:59:59Z"`, bad, `1714564800000`, bad,
		}},
		{value.InstantType(3), []string{`"2024-05-01 12:00:00"`, `"2024-05-01 10:00:00Z"`, `"2024-05-01T12:00:00-01:00"`, `"2024-05-01 13:00:00Z"`}},
		{value.ArrayType(value.RowType(field("x", value.IntType))), []string{
			`[ ]`, `[]`, `[{"x":1}, null, {"X":2,"y":[]}, {}]`, `[{"x":1},null,{"x":2},{"x":null}]`, `[{"x":"a"}]`, `null; fault 0: field v.x: "a" can't be read as INT`, `{}`, bad,
		}},
		{value.MapType(value.StringType, value.ArrayType(value.IntType)), []string{`{"a":[1],"b":null,"\u0061":[2,3]}`, `{"a":[2,3],"b":null}`, `{"\u0000":[]}`, bad}},
	} {
		t.Run(c.String(), func(t *testing.T) {
			column := field("v", c.Type)
			table := tableOf(t, jsonFormat, Schema{Physical: []value.Field{column}, Columns: []Column{{Field: column}}, Zone: time.FixedZone("", 7200)})
			for i := 0; i < len(c.pairs); i += 2 {
				table.expect(`{"v":`+c.pairs[i]+`}`, c.pairs[i+1], `{"v":  `+c.pairs[i]+` , "other": "some more text"}`, c.pairs[i+1])
			}
		})
	}
}

func TestJSONMessages(t *testing.T) {
	table := newTable(t, jsonFormat, field("id", value.IntType), field("userId", value.StringType), field("unread", value.IntType))
	table.expect(
		`{}`, `null null`,
		"\ufeff { \"id\" : 1 }\n", `1 null`,
		`{"id":1,"unread":"x","more":{"id":9,"deep":[{"userId":"no"},"}\ud83d"]}}`, `1 null`,
		`{"id":1,"id":2,"userId":"a","userId":null}`, `2 null`,
		`{"id":"x","id":2}`, `2 null`,
		`{"ID":1,"userid":"a"}`, `1 "a"`,
		`{"ID":"x","id":2,"Id":3}`, `2 null`,
		`{"id":null,"ID":3}`, `null null`,
		`{"\u0069d":4}`, `4 null`,
		`[{"id":1},{"id":"x"}]`, `1 null; null null; fault 1...`,
		`[]`, ``,
		`{"id":1} junk`, `1 null`,
		`{"id":1}{"id":2}`, "malformed: a second JSON object...",
		`{"id":1,"unread":004}`, `malformed: malformed JSON at byte 18: expected a number without leading zeros, found "004}"`,
		`[{"id":"x"},5]`, "malformed...",
		`{"id":1,"userId":"a"}`, `1 "a"`,
		`{"x":`+strings.Repeat("[", 1e5), "malformed: the message is nested more than 1000 levels deep",
		`[`+strings.Repeat("{},", maxRows)+`{}]`, "malformed: the message holds more than 100000 rows",
	)
	for _, message := range []string{``, `null`, `5`, `not json`, `{"id":1,}`, `{"id" 1}`, `{,}`, `{"x":1.}`, `{"x":-}`, `{"x":1e}`, `{"x":"\q"}`, `{"x":[1,]}`, `{"x":nul}`, `{'id':1}`} {
		table.expect(message, "malformed...")
	}
	const whole = `{"id": 12, "a_key_that_is_longer_than_three_words": [true, 1.5e3, {}], "userId": "a\u00e9"}`
	for n := range len(whole) {
		table.expect(whole, `12 "aé"`, whole[:n], "malformed...")
	}
	table.expect(strings.Replace(whole, "longer", `l":1,"`, 1), `12 "aé"`, strings.Replace(whole, "longer", `lo"ger`, 1), "malformed...")
}

func TestJSONSkipsLongStrings(t *testing.T) {
	table := newTable(t, jsonFormat, field("v", value.IntType))
	long := strings.Repeat("long ", 20)
	for _, text := range []string{long, "", `\"`, long + `\\`, long + `\",\"v\":2`, `\u00e9` + long, long} {
		table.expect(`{"a":"`+long+`","b":"`+text+`","v":1,"c":"`+text+`"}`, "1")
	}
	table.expect(`{"a":"`+long+`\x"}`, "malformed: malformed JSON at byte 107: expected an escape...")
	table.expect(`{"a":"`+long, "malformed: malformed JSON: it ends after 106 bytes, where a closing quote should follow")
}

func TestJSONKeysOfAnotherColumnAreNotBorrowed(t *testing.T) {
	physical := []value.Field{field("id", value.IntType), field("ID", value.IntType)}
	tableOf(t, jsonFormat, Schema{Physical: physical, Columns: []Column{{Field: physical[0]}}}).expect(`{"ID":1}`, `null`, `{"Id":1}`, `1`)
}

func TestJSONOptions(t *testing.T) {
	columns := []value.Field{field("i", value.IntType), field("r", value.RowType(field("a", value.IntType), field("b", value.IntType)))}
	newTable(t, settings{"format": "json", "json.ignore-parse-errors": "true"}, columns...).expect(
		`{"i":"x","r":{"a":"x","b":1}}`, `null {"a":null,"b":1}`,
		`{"i":1`, "malformed...",
	)
	newTable(t, settings{"format": "json", "json.fail-on-missing-field": "true"}, columns...).expect(
		`{"i":null,"r":null}`, `null null`,
		`{"r":null}`, "null null; fault 0: field i is missing...",
		`{"i":1,"r":{"a":1}}`, "1 null; fault 0: field r.b is missing...",
	)
}

func TestJSONBoundsWhatItHolds(t *testing.T) {
	table := newTable(t, jsonFormat, field("id", value.IntType), field("a", value.ArrayType(value.IntType)))
	for i := range 2 * maxMembers {
		table.expect(fmt.Sprintf(`{"key%d":0,"id":%[1]d}`, i), fmt.Sprintf("%d null", i))
	}
	require.Len(t, table.decoder.(*recordDecoder).value.(*jsonReader).root.members, maxMembers)
	table.expect(`{"a":[`+strings.Repeat("0,", maxValues)+`0]}`, "malformed: the message holds more than 1048576 values")
}

func TestJSONNumbersAgreeWithTheStandardLibrary(t *testing.T) {
	table := newTable(t, jsonFormat, field("i", value.BigIntType), field("f", value.DoubleType), field("d", value.DecimalType(38, 4)))
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.StringMatching(`-?(0|[1-9][0-9]{0,19})(\.[0-9]{1,12})?([eE]-?[0-5])?`).Draw(t, "number")
		require.NoError(t, table.decode(&source.Record{Value: fmt.Appendf(nil, `{"i":%s,"f":%[1]s,"d":%[1]s}`, number)}))
		row := table.rows.Row(0)
		exact, _ := new(big.Rat).SetString(number)
		whole := new(big.Int).Quo(exact.Num(), exact.Denom())
		if require.Equal(t, !whole.IsInt64(), row[0].IsNull()); whole.IsInt64() {
			require.Equal(t, whole.Int64(), row[0].Int())
		}
		f, err := strconv.ParseFloat(number, 64)
		require.NoError(t, err)
		require.Equal(t, math.Float64bits(f), math.Float64bits(row[1].Float()))
		digits, _ := new(big.Int).SetString(strings.Replace(exact.FloatString(4), ".", "", 1), 10)
		require.Zero(t, digits.Cmp(row[2].Wide().Big()))
	})
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"s":"a\u00e9\ud83d\ude00","f":-1.5e3,"x":[{"y":null},true],"a_long_key_of_more_than_24_bytes":1}`)
	f.Add(`{"f": 12.25, "s": "plain text here", "S": 1, "r": {"x": 1}, "a": [1], "m": {"k": "v"}} `)
	columns := []value.Field{
		field("s", value.StringType), field("f", value.DoubleType), field("r", value.RowType(field("x", value.IntType))),
		field("a", value.ArrayType(value.DecimalType(9, 2))), field("m", value.MapType(value.StringType, value.StringType)),
	}
	used := newTable(f, jsonFormat, columns...)
	f.Fuzz(func(t *testing.T, message string) {
		used.TB = t
		got := used.read(message)
		require.Equal(t, newTable(t, jsonFormat, columns...).read(message), got, "earlier messages must not matter")

		var object map[string]json.RawMessage
		if err := json.NewDecoder(strings.NewReader(message)).Decode(&object); err != nil || object == nil {
			extended := strings.ContainsAny(message, "NI\ufeff") || strings.ContainsFunc(message, func(r rune) bool { return r < ' ' })
			if !extended && !strings.HasPrefix(strings.TrimSpace(message), "[") {
				require.Regexp(t, "^malformed", got)
			}
			return
		}
		if !json.Valid([]byte(message)) || strings.Count(message, "[")+strings.Count(message, "{") >= maxDepth {
			return
		}
		require.Equal(t, 1, used.rows.Len(), got)
		var s *string
		if json.Unmarshal(object["s"], &s) == nil && s != nil && !strings.ContainsAny(*s, "\x00"+string(utf8.RuneError)) {
			require.Equal(t, *s, used.rows.Row(0)[0].Text())
		}
		var number *float64
		if json.Unmarshal(object["f"], &number) == nil && number != nil {
			require.Equal(t, *number, used.rows.Row(0)[1].Float())
		}
	})
}

var rideColumns = []value.Field{field("PULocationID", value.IntType), field("total_amount", value.DoubleType), field("tpep_pickup_datetime", value.BigIntType)}

const benchmarkMessages = 1 << 10

// messages returns about one fetch of messages, whose numbers vary in length.
func messages(format func(i int) string) []source.Record {
	random := rand.New(rand.NewPCG(1, 1))
	records := make([]source.Record, benchmarkMessages)
	for i := range records {
		records[i].Value = []byte(format(random.IntN(10_000)))
	}
	return records
}

func rides(comma, colon string) []source.Record {
	layout := strings.NewReplacer(",", comma, ":", colon).Replace(
		`{"PULocationID":%d,"DOLocationID":%d,"trip_distance":%.2f,"total_amount":%.2f,"tpep_pickup_datetime":%d}`)
	return messages(func(i int) string {
		return fmt.Sprintf(layout, i%265+1, i%251+1, float64(i%1500)/100, float64(i)/100, 1714564800000+i)
	})
}

func TestJSONAllocatesNothing(t *testing.T) {
	table := newTable(t, jsonFormat, append(everyType, field("m", value.MapType(value.StringType, value.StringType)))...)
	record := &source.Record{Value: []byte(`{"b":true,"i":"1.0","d":1.005,"f":1e3,"s":"\u00e9","y":"AA==","day":"2024-05-01","t":"12:00",` +
		`"at":"2024-05-01T12:00:00Z","r":{"x":0.30000000000000004},"a":[1,2],"m":{"k":{"x":[]}},"more":[{"x":null}]}`)}
	require.NotContains(t, table.readRecord(record), "null")
	require.Zero(t, testing.AllocsPerRun(10, func() { _ = table.decode(record) }))
}

func (t *table) benchmark(b *testing.B, records []source.Record) {
	require.NotContains(b, t.readRecord(&records[0]), "null")
	require.Equal(b, 1, t.rows.Len())
	b.SetBytes(int64(len(records[0].Value)))
	b.ReportAllocs()
	b.ResetTimer()
	ctx := b.Context()
	for i := range b.N {
		if i%256 == 0 {
			t.rows.Reset()
			t.rows.Arena.Reset()
		}
		if err := t.decoder.Decode(ctx, &records[i%benchmarkMessages], source.Partition{}, &t.rows); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkJSON(b *testing.B) {
	b.Run("3 of 5", func(b *testing.B) { newTable(b, jsonFormat, rideColumns...).benchmark(b, rides(",", ":")) })
	b.Run("3 of 5, spaced", func(b *testing.B) { newTable(b, jsonFormat, rideColumns...).benchmark(b, rides(", ", ": ")) })
	b.Run("4 of 20 strings", func(b *testing.B) {
		newTable(b, jsonFormat,
			field("lpep_pickup_datetime", value.StringType), field("PULocationID", value.IntType), field("trip_distance", value.DoubleType), field("tip_amount", value.DoubleType),
		).benchmark(b, messages(func(i int) string {
			return fmt.Sprintf(`{"VendorID": "2", "lpep_pickup_datetime": "2025-10-01 00:21:47", "lpep_dropoff_datetime": "2025-10-01 00:24:37", `+
				`"store_and_fwd_flag": "N", "RatecodeID": "1", "PULocationID": "%d", "DOLocationID": "%d", "passenger_count": "1", "trip_distance": "%.2f", `+
				`"fare_amount": "%.1f", "extra": "1.0", "mta_tax": "0.5", "tip_amount": "%.2f", "tolls_amount": "0.0", "ehail_fee": "", `+
				`"improvement_surcharge": "1.0", "total_amount": "10.0", "payment_type": "1", "trip_type": "1", "congestion_surcharge": "0.0"}`,
				i%265+1, i%251+1, float64(i%1500)/100, float64(i)/100, float64(i%900)/100)
		}))
	})
}

func BenchmarkDebezium(b *testing.B) {
	records := rides(",", ":")
	for i := range records {
		records[i].Value = fmt.Appendf(nil, `{"before":null,"after":%s,"op":"c"}`, records[i].Value)
	}
	newTable(b, settings{"format": "debezium-json"}, rideColumns...).benchmark(b, records)
}

func TestANumberForATimeSaysWhatItMayBe(t *testing.T) {
	table := newTable(t, jsonFormat, field("at", value.TimestampType(3)))
	require.Contains(t, table.read(`{"at":45931.0151}`), "a spreadsheet's serial number")
	require.Contains(t, table.read(`{"at":1759278107000}`), "declare an epoch as BIGINT")
}
