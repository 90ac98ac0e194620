package python_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

// ride is picked up some seconds after 2024-05-01 12:00 UTC.
func ride(zone int, miles, fare float64, seconds int) string {
	return fmt.Sprintf(`{"PULocationID":%d,"trip_distance":%g,"total_amount":%g,"tpep_pickup_datetime":%d000}`, zone, miles, fare, 1714564800+seconds)
}

var rides = []string{ride(1, 1, 10, 0), ride(1, 3, 5, 5), ride(2, 0, -1, 6), ride(1, 2, 9, 3600)}

func TestExamples(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		table       string
		want        []string
		deadLetters int
	}{
		"pyflink_sql":       {table: "zone_hours", want: []string{"2024-05-01 12:00:00|1|2|15", "2024-05-01 12:00:00|2|1|-1", "2024-05-01 13:00:00|1|1|9"}},
		"pyflink_table_api": {table: "zone_minutes", want: []string{"2024-05-01 12:00:00|1|2|7.5", "2024-05-01 13:00:00|1|1|9"}},
		"pyflink_function":  {table: "ride_prices", want: []string{"1|10|dear", "1|1.67|cheap", "1|4.5|usual"}, deadLetters: 1},
	} {
		t.Run(name, func(t *testing.T) {
			script, err := os.ReadFile("../../examples/" + name + ".py")
			require.NoError(t, err)
			f := newScript(t, "")
			f.Write(strings.NewReplacer(`'topic' = 'rides'`, `'topic' = '`+f.topic+`'`, `"topic", "rides"`, `"topic", "`+f.topic+`"`).Replace(string(script)))
			testenv.Produce(t, f.topic, 0, rides...)
			f.RunToEnd()
			f.Expect("TABLE "+c.table, c.want...)
			require.Len(t, f.reasons(), c.deadLetters)
		})
	}
}

func TestTryTakesAScript(t *testing.T) {
	f := newSQL(t, "")
	file := filepath.Join(t.TempDir(), "rides.jsonl")
	require.NoError(t, os.WriteFile(file, []byte(strings.Join(rides, "\n")), 0o600))
	process := f.Command("try", "../../examples/pyflink_function.py", file, "--format", "csv").Exits(0, "pyflink_function.py:16: ZeroDivisionError")
	require.Equal(t, "zone,per_mile,price_class\n1,10,dear\n1,1.67,cheap\n1,4.5,usual\n", process.Output())
}
