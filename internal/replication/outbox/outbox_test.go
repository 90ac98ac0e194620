package outbox

import (
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/pgwire"
)

func TestRecords(t *testing.T) {
	fields := [][]byte{[]byte("key"), nil, nil, {}, {}, []byte("value")}
	var content pgwire.Tuple
	whole := map[int]bool{0: true}
	for i, field := range fields {
		content = pgwire.AppendField(content, field)
		whole[len(content)] = i%2 == 1
	}
	var got [][]byte
	require.NoError(t, Records(content, func(key, value []byte) { got = append(got, key, value) }))
	require.Equal(t, fields, got)

	for n := range content {
		require.Equal(t, whole[n], Records(content[:n], func(_, _ []byte) {}) == nil, "the first %d bytes", n)
	}
}
