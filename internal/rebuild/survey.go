package rebuild

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"pgweir/internal/engine"
	"pgweir/internal/recount"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/shadow"
	"pgweir/windows"
)

// startOffsets says, by source, where a rebuild begins to read.
type startOffsets map[string]map[source.Partition]int64

// survey compares what Kafka holds with what the old job has read. It returns where to begin, and
// notes in the rebuild what is lost.
func survey(ctx context.Context, rebuild *shadow.Rebuild, history []edit.Read, log *slog.Logger) (startOffsets, error) {
	starts := startOffsets{}
	for _, table := range rebuild.Sources() {
		if table.Kafka == nil {
			continue
		}
		reader, err := engine.OpenKafka([]*plan.Source{table}, log)
		if err != nil {
			return nil, &db.Stop{Err: err}
		}
		s := &surveyor{rebuild: rebuild, table: table, reader: reader, history: history, log: log}
		starts[table.Name], err = s.survey(ctx)
		_ = reader.Close() // it has joined no group
		if err != nil {
			return nil, &db.Stop{Err: fmt.Errorf("table %s: %w", table.Name, err)}
		}
	}
	return starts, nil
}

// surveyor surveys one source.
type surveyor struct {
	rebuild *shadow.Rebuild
	table   *plan.Source
	reader  source.Reader
	history []edit.Read
	log     *slog.Logger
}

func (s *surveyor) survey(ctx context.Context) (map[source.Partition]int64, error) {
	extents, err := s.reader.Extents(ctx)
	if err != nil {
		return nil, err
	}
	starts, err := s.reader.Resolve(ctx, nil, s.table.Start)
	if err != nil {
		return nil, err
	}
	policies, err := s.cleanupPolicies(extents)
	if err != nil {
		return nil, err
	}
	var trimmed []source.Extent
	for _, extent := range extents {
		read, known := s.readOf(extent.Partition)
		if !known {
			if slices.ContainsFunc(s.history, func(read edit.Read) bool { return read.Topic == extent.Topic }) {
				starts[extent.Partition] = extent.Start // as for any partition that is added
			}
			continue
		}
		if read.LeftBehind != windows.MinTime {
			addLoss(s.rebuild.Losses, s.table, read.LeftBehind, "the job has read records before a seek that took it to another log")
		}
		if !read.IsOf(extent.TopicID, extent.End) {
			if s.rebuild.IsPinned(s.table.Name) {
				return nil, fmt.Errorf("topic %s was recreated; give the job as it was its new offsets with pgweir seek first", extent.Topic)
			}
			addLoss(s.rebuild.Losses, s.table, read.Until(), "topic "+extent.Topic+" was recreated")
			starts[extent.Partition] = extent.Start
			continue
		}
		starts[extent.Partition] = max(extent.Start, s.firstOffset(read, starts[extent.Partition]))
		switch policy := policies[extent.Topic]; {
		case read.Next <= read.First:
		case s.table.Retracts && policy == "compact": // it keeps each row's last change
		case !s.table.Retracts && strings.Contains(policy, "compact"):
			addLoss(s.rebuild.Losses, s.table, read.Until(), "topic "+extent.Topic+" is compacted")
		case extent.Start > read.First:
			trimmed = append(trimmed, extent)
		}
	}
	return starts, s.dateDeletions(ctx, trimmed)
}

// cleanupPolicies asks for the policies of the topics that the old job has read.
func (s *surveyor) cleanupPolicies(extents []source.Extent) (map[string]string, error) {
	var topics []string
	for _, extent := range extents {
		if _, known := s.readOf(extent.Partition); known && !slices.Contains(topics, extent.Topic) {
			topics = append(topics, extent.Topic)
		}
	}
	if len(topics) == 0 {
		return nil, nil
	}
	return recount.CleanupPolicies(s.table.Kafka, topics)
}

// readOf returns what the old job has read of a partition: as this source, or else as another.
func (s *surveyor) readOf(partition source.Partition) (found edit.Read, known bool) {
	for _, read := range s.history {
		if read.Partition == partition && (!known || read.Source == s.table.Name) {
			found = read
			known = true
		}
	}
	return found, known
}

// firstOffset returns where the old job began, or an earlier place that the startup mode names.
func (s *surveyor) firstOffset(read edit.Read, byStartupMode int64) int64 {
	mode := s.table.Start.Mode
	if mode == source.FromLatest || mode == source.FromGroup || read.LeftBehind != windows.MinTime {
		return read.First
	}
	return min(read.First, byStartupMode)
}

// dateDeletions notes how late the events may have been that Kafka has deleted from some partitions.
func (s *surveyor) dateDeletions(ctx context.Context, trimmed []source.Extent) error {
	// A change that is gone may have been that of a row of any time.
	datable := s.table.Time != nil && !s.table.Retracts
	var samples map[source.Partition][]int64
	if datable {
		var err error
		samples, err = sampleTimes(ctx, s.reader, s.table, s.rebuild.Job.Settings, trimmed, s.log)
		if err != nil {
			return err
		}
	}
	for _, extent := range trimmed {
		read, _ := s.readOf(extent.Partition)
		until := read.Until()
		if read.Next < extent.Start && samples[extent.Partition] != nil { // some were deleted before the old job saw them
			until = windows.MaxTime
		}
		if sample := samples[extent.Partition]; sample != nil {
			until = min(until, latestBefore(sample, extent.End-extent.Start, s.table.Delay.Milliseconds()))
		}
		if !datable {
			until = windows.MaxTime
		}
		addLoss(s.rebuild.Losses, s.table, until, deletedReason(read, extent.Start))
	}
	return nil
}

func deletedReason(read edit.Read, start int64) string {
	return fmt.Sprintf("Kafka has deleted offsets %d-%d of %s", read.First, start-1, read.Partition)
}

// addLoss records a loss, unless one that reaches as far is known.
func addLoss(losses map[string]shadow.Loss, table *plan.Source, until int64, reason string) {
	if known, lost := losses[table.Name]; !lost || until > known.Until {
		losses[table.Name] = shadow.Loss{Until: until, Reason: reason}
	}
}
