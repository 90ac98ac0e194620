package deadletter

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/ingest"
	"pgweir/internal/source"
)

func letterOf(insert string, place *ingest.Place, offset int64, value string) Letter {
	placed := ingest.Placed{Place: place, Record: source.Record{Offset: offset, Value: []byte(value)}}
	return Letter{Letter: ingest.Letter{Placed: placed, Insert: insert}}
}

// Each INSERT sets aside a random part of three partitions, which it interleaves in its own way.
func TestGroupStoresRecordsOnceAndInOrder(t *testing.T) {
	type record struct {
		place  *ingest.Place
		offset int64
	}
	random := rand.New(rand.NewPCG(1, 2))
	places := []*ingest.Place{{}, {}, {}}
	for range 200 {
		var letters []Letter
		records := map[record]bool{}
		for _, insert := range []string{"a", "b", "c"} {
			next := map[*ingest.Place]int64{}
			for range random.IntN(30) {
				place := places[random.IntN(len(places))]
				next[place] += 1 + random.Int64N(2)
				letters = append(letters, letterOf(insert, place, next[place], "bad"))
				records[record{place, next[place]}] = true
			}
		}

		rows := group(letters, nil)
		require.Len(t, rows, len(records))
		reached := map[insertKey[*ingest.Place]]int64{}
		grouped := 0
		for _, r := range rows {
			for _, letter := range r.letters {
				key := insertKey[*ingest.Place]{letter.Insert, letter.Place}
				require.Greater(t, letter.Offset, reached[key])
				reached[key] = letter.Offset
				grouped++
			}
		}
		require.Len(t, letters, grouped)
	}
}

func TestGroupKeepsChangesOfOneTransactionApart(t *testing.T) {
	place := &ingest.Place{}
	rows := group([]Letter{
		letterOf("a", place, 7, "x"), letterOf("a", place, 7, "x"), letterOf("a", place, 7, "z"),
		letterOf("b", place, 7, "x"), letterOf("b", place, 7, "x"), letterOf("b", place, 7, "y"), letterOf("b", place, 7, "z"),
	}, nil)
	var got []string
	for _, r := range rows {
		text := string(r.letters[0].Value) + ":"
		for _, letter := range r.letters {
			text += letter.Insert
		}
		got = append(got, text)
	}
	require.Equal(t, []string{"x:ab", "x:ab", "y:b", "z:ab"}, got)
}
