package tail

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTableRepeatsItsHeadingOnlyWhenItChanges(t *testing.T) {
	var out strings.Builder
	show := Table(&out)
	for _, line := range []string{
		`{"change":"published","table":"a","row":{"z":"日本","list":[1]}}`,
		`{"change":"deleted","table":"a","row":{"z":null,"list":"\u202e"}}`,
		`{"change":"deleted","table":"a","row":{"z":"x","list":1}}`,
		`{"change":"deleted","table":"b","row":{"n":1}}`,
	} {
		require.NoError(t, show([]byte(line+"\n")))
	}
	require.Equal(t, `
a          z     list
published  日本  [1]
deleted    NULL  \u202e
deleted    x     1

b        n
deleted  1
`, out.String())
	require.Error(t, show([]byte("{\n")))
}
