package replication

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseRows(t *testing.T) {
	const (
		old    = "U\x00\x00\x00\x07" + "K\x00\x02" + "t\x00\x00\x00\x02id" + "n"
		update = old + "N\x00\x02" + "t\x00\x00\x00\x00" + "u"
	)
	var event Event
	require.NoError(t, event.parse([]byte(update)))
	require.Equal(t, Event{
		Kind: Update, Table: 7, Old: []Field{{Text: []byte("id")}, {}}, New: []Field{{Text: []byte{}}, {Unchanged: true}},
	}, event)

	for n := range len(update) {
		require.Error(t, event.parse([]byte(update[:n])), "the first %d bytes", n)
	}
}
