package edits_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func (f fixture) seek(to string) *harness.Process { return f.Command("seek", f.Path, "--to", to) }

func TestSeekToAnotherLog(t *testing.T) {
	f := newFixture(t, sums)
	f.run(event("a", 1, 0), event("a", 2, 1))

	// The other log has copies of those two, and then goes on.
	mirror := testenv.Topic(t, 1)
	moved := time.Now().Add(-time.Hour).Truncate(time.Second)
	for i, message := range []string{event("a", 1, 0), event("a", 2, 1), event("a", 4, 2), event("a", 8, 60), event("a", 16, 120)} {
		testenv.ProduceRecords(t, &kgo.Record{Topic: mirror, Value: []byte(message), Timestamp: moved.Add(time.Duration(i-2) * time.Second)})
	}
	f.topic = mirror
	f.edit(sums)
	f.refuses("--until-end", "--rebuild")
	f.seek("yesterday").Exits(2, "--to takes")
	f.seek("group:nobody").Exits(1, "has committed no offset")
	require.Regexp(t, mirror+` +0 +none +2\n.* 0 +2 +gone\n`, f.seek(moved.Format(time.RFC3339)).Exits(0).Output())
	f.RunToEnd()
	f.Expect(perMinute+"total FROM totals", "0|a|7", "1|a|8", "2|a|16")
	f.Expect("SELECT old_offset, new_offset FROM pgweir.seeks", "NULL|2", "2|NULL")

	// What the first log gave can't be read again.
	f.edit(sumsAndCounts)
	f.seek("latest").Exits(1, "--rebuild")
	f.RunToEnd("--rebuild")
	f.Expect(perMinute+"total, n FROM totals", "0|a|7|NULL", "1|a|8|1", "2|a|16|1")
}

func TestSeekWithinALog(t *testing.T) {
	f := newFixture(t, sums)
	f.seek("latest").Exits(1, "no job")
	f.run(event("a", 1, 0))
	f.send(event("a", 2, 1))
	f.seek("latest").Exits(0, "1 offsets will not be read")
	f.run(event("a", 4, 2))
	f.Expect("SELECT total FROM totals", "5")
	f.seek("earliest").Exits(0, "3 offsets that the job has read will be counted a second time")
}
