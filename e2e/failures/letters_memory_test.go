//go:build linux && !race

package failures

import (
	"fmt"
	"strconv"
	"testing"
)

func TestFloodOfBadMessagesStaysWithinBudget(t *testing.T) {
	messages := 50_000 * *memoryScale
	f := setUp(t, counting+edit(copying, source, ""), 1)
	f.sendNumbered(messages, func(i int) string { return fmt.Sprintf("%054d", i) })
	f.requireWithinBudget(messages)
	f.Expect(letterCount, strconv.Itoa(messages))
	t.Log("dead letters take", f.Value(`SELECT pg_size_pretty(pg_total_relation_size('pgweir.dead_letters'))`))
}
