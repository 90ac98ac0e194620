package pgstate

import (
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/result"
)

// explainRerun logs what a person may have changed in the hope that the job would
// read its sources again.
func (s *Store) explainRerun(tx *db.Tx) error {
	var table, mode string
	applied := map[string]string{}
	if err := tx.Query(readStartupsSQL, []any{s.job.Name}, []any{&table, &mode}, func() { applied[table] = mode }); err != nil {
		return err
	}
	for _, declared := range s.job.Sources {
		first, known := applied[declared.Name]
		if now := startupMode(declared); known && now != first {
			s.log.Warn(fmt.Sprintf("scan.startup.mode of table %s has changed from %s to %s, but it applies only at a job's first start, "+
				"so the job resumes from its stored offsets; to start again with it: pgweir reset %s", declared.Name, first, now, s.job.Name))
		}
	}
	return s.explainEmptyTables(tx)
}

func (s *Store) explainEmptyTables(tx *db.Tx) error {
	var published int64
	var republish bool
	if err := tx.Query(readPublishedSQL, []any{s.job.Name}, []any{&published, &republish}, nil); err != nil {
		return err
	}
	if published == 0 || republish && len(s.job.Stages) > 0 {
		return nil
	}
	tables, err := result.ReadRecorded(tx, s.job.Name)
	for _, table := range tables {
		if table.Empty {
			s.log.Warn(fmt.Sprintf("table %s is empty, though the job has published rows; if it was truncated, they won't come back, "+
				"since the job resumes from its stored offsets; to compute them again: pgweir reset %s", table.Name, s.job.Name))
		}
	}
	return err
}

// startupMode spells where a table's first run begins. The text is stored and compared.
func startupMode(table *plan.Source) string {
	switch start := table.Start; {
	case table.Generator != nil && table.Schema.Physical == nil:
		return "constants"
	case table.Local() != nil:
		return "local"
	case table.CDC != nil && table.CDC.Snapshot:
		return "initial"
	case table.CDC != nil, start.Mode == source.FromLatest:
		return "latest-offset"
	case start.Mode == source.FromEarliest:
		return "earliest-offset"
	case start.Mode == source.FromTimestamp:
		return fmt.Sprintf("timestamp %d", start.Timestamp)
	case start.Mode == source.FromOffsets:
		var offsets []string
		for partition, offset := range start.Offsets {
			offsets = append(offsets, fmt.Sprintf("partition:%d,offset:%d", partition.Number, offset))
		}
		slices.Sort(offsets)
		return "specific-offsets " + strings.Join(offsets, ";")
	case start.OrLatest:
		return "group-offsets or else the latest"
	default:
		return "group-offsets"
	}
}
