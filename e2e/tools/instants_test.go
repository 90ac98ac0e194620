package tools

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestParquetInstantKeepsItsMeaningInAnotherZone(t *testing.T) {
	type row struct {
		Instant time.Time `parquet:"instant,timestamp(millisecond:utc)"`
		Epoch   time.Time `parquet:"epoch_ms,timestamp(microsecond:utc)"`
		Wall    time.Time `parquet:"wall,timestamp(microsecond:local)"`
	}
	noon := time.Date(2025, 10, 1, 12, 0, 0, 0, time.UTC)
	d := newDesk(t)
	d.write("rows.parquet", parquetOf(t, []row{{noon, noon, noon}}))
	d.write("job.sql", `
		SET 'table.local-time-zone' = 'America/New_York';
		CREATE TABLE events (instant TIMESTAMP_LTZ(3), epoch_ms BIGINT, wall TIMESTAMP(3), at_time AS TO_TIMESTAMP_LTZ(epoch_ms, 3))
		WITH ('connector' = 'kafka', 'topic' = 'events', 'format' = 'json');
		CREATE TABLE hours (a BIGINT, b BIGINT, c BIGINT) WITH ('connector' = 'jdbc', 'table-name' = 'hours');
		INSERT INTO hours SELECT HOUR(instant), HOUR(at_time), HOUR(wall) FROM events`)
	require.Equal(t, "a,b,c\n8,8,12\n", d.run("try", "job.sql", "rows.parquet", "--format", "csv").stdout)
}
