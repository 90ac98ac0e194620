package relay

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/replication"
	"pgweir/pgstate/slotstore"
)

func TestWitnessTellsWhetherItsTransactionCommitted(t *testing.T) {
	t.Parallel()
	topic := realTopic(t)
	first := topic.producer()
	require.NoError(t, first.send(1, message("k", "committed")))
	committed := first.openWitness()
	require.NoError(t, first.commit())
	require.NoError(t, first.send(2, message("k", "left open")))
	aborted := first.openWitness()
	ofAnotherProducer := committed
	ofAnotherProducer.Producer++
	outOfRange := aborted
	outOfRange.Offset += 1000

	second := topic.producer()
	resumesAt := func(witness slotstore.Witness) replication.LSN {
		require.Eventually(t, func() bool {
			second.sent = 0 // as when Kafka has forgotten the position
			return second.resume(slotstore.Relayed{}, witness) == nil
		}, time.Minute, time.Millisecond)
		return second.sent
	}
	require.EqualValues(t, 1, resumesAt(committed))
	require.EqualValues(t, 1, resumesAt(aborted))
	require.EqualValues(t, 0, resumesAt(ofAnotherProducer))
	require.EqualValues(t, 1, resumesAt(outOfRange))
}
