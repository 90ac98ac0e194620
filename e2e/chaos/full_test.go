//go:build unix && chaos

package chaos

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestChaos(t *testing.T) {
	on, kafka, postgres := ownCluster(t)
	crash := func(*job, *rand.Rand) bool {
		const recovery = "automatic recovery in progress"
		before := postgres.logged(recovery)
		return postgres.bounce("kill") && postgres.logged(recovery) > before
	}
	var cards []*fault
	for _, f := range append([]*fault{
		{name: "Postgres crash", full: 8, strike: crash},
		{name: "broker restart", full: 2, strike: func(*job, *rand.Rand) bool { return kafka.bounce("stop") }},
		{name: "broker kill -9", full: 2, strike: func(*job, *rand.Rand) bool { return kafka.bounce("kill") }},
	}, instanceFaults...) {
		cards = append(cards, slices.Repeat([]*fault{f}, f.full)...)
	}
	require.GreaterOrEqual(t, len(cards), 500)
	storm(t, on, cards)
}
