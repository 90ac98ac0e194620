package suggest

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNearest(t *testing.T) {
	known := []string{"PULocationID", "DOLocationID", "total_amount", "k"}
	for word, want := range map[string]string{
		"pulocationid": "PULocationID",
		"totl_amount":  "total_amount",
		"K":            "k",
		"x":            "",
		"passengers":   "",
	} {
		require.Equal(t, want, Nearest(word, known), word)
	}
	require.Equal(t, "; did you mean k?", Hint("K", known))
	require.Empty(t, Hint("passengers", known))
}
