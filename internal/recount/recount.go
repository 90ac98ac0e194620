// Package recount asks Kafka whether it still holds the records that a job has counted.
// If it doesn't, the job's results are the only trace of them, and a reset loses it.
package recount

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"pgweir/internal/kafkaconf"
	"pgweir/internal/source"
	"pgweir/kafkain"
	"pgweir/pgstate"
)

// Obstacles returns a sentence for each reason why the ranges can't be read again, or
// may not be. The clusters are by source table.
func Obstacles(ctx context.Context, ranges []pgstate.CountedRange, clusters map[string]*kafkaconf.Config) []string {
	bySource := map[string][]pgstate.CountedRange{}
	for _, counted := range ranges {
		bySource[counted.Source] = append(bySource[counted.Source], counted)
	}
	var obstacles []string
	for _, table := range slices.Sorted(maps.Keys(bySource)) {
		losses, err := findLosses(ctx, clusters[table], bySource[table])
		obstacles = append(obstacles, losses...)
		if err != nil {
			obstacles = append(obstacles, fmt.Sprintf("Kafka may no longer hold what the job has counted in table %s: %v "+
				"(--kafka gives the brokers, and --file the job file with their login)", table, err))
		}
	}
	return slices.Compact(obstacles)
}

func findLosses(ctx context.Context, cluster *kafkaconf.Config, ranges []pgstate.CountedRange) ([]string, error) {
	if cluster == nil {
		return nil, errors.New("its address is not stored")
	}
	var topics []string
	for _, counted := range ranges {
		topics = append(topics, counted.Topic)
	}
	topics = slices.Compact(topics)
	extents, err := readExtents(ctx, cluster, topics)
	if err != nil {
		return nil, err
	}
	var losses []string
	for _, counted := range ranges {
		if loss := describeLoss(counted, extents); loss != "" {
			losses = append(losses, "Kafka no longer holds what the job has counted: "+loss)
		}
	}
	compacted, err := findCompacted(cluster, topics)
	for _, topic := range compacted {
		losses = append(losses, fmt.Sprintf("Kafka may no longer hold what the job has counted: topic %s is compacted", topic))
	}
	return losses, err
}

// describeLoss returns "" if the partition still spans the counted offsets.
func describeLoss(counted pgstate.CountedRange, extents []source.Extent) string {
	i := slices.IndexFunc(extents, func(extent source.Extent) bool { return extent.Partition == counted.Partition })
	if i < 0 {
		return fmt.Sprintf("topic %s was recreated", counted.Topic)
	}
	switch now := extents[i]; {
	case now.TopicID != counted.TopicID && now.TopicID != "" && counted.TopicID != "":
		return fmt.Sprintf("topic %s was recreated", counted.Topic)
	case now.End < counted.Next:
		return fmt.Sprintf("%s ends at offset %d, and the job has read up to %d", counted.Partition, now.End, counted.Next)
	case now.Start > counted.First:
		return fmt.Sprintf("offsets %d-%d of %s have been deleted", counted.First, min(now.Start, counted.Next)-1, counted.Partition)
	default:
		return ""
	}
}

// readExtents gives up where a job would wait, as for a broker or a topic that isn't there.
func readExtents(ctx context.Context, cluster *kafkaconf.Config, topics []string) ([]source.Extent, error) {
	const patience = 2 * time.Second
	reader, err := kafkain.Open(cluster, topics, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(patience):
			}
			if what := reader.Waiting(); what != "" {
				giveUp(errors.New(what))
			}
		}
	}()
	extents, err := reader.Extents(ctx)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return extents, err
}

// findCompacted returns the topics in which a record may be gone though older ones are there.
func findCompacted(cluster *kafkaconf.Config, topics []string) ([]string, error) {
	const policy = "cleanup.policy"
	settings, err := cluster.Sarama()
	if err != nil {
		return nil, err
	}
	admin, err := sarama.NewClusterAdmin(cluster.Brokers, settings)
	if err != nil {
		return nil, fmt.Errorf("ask for %s: %w", policy, err)
	}
	defer admin.Close()
	var compacted []string
	for _, topic := range topics {
		entries, err := admin.DescribeConfig(sarama.ConfigResource{Type: sarama.TopicResource, Name: topic, ConfigNames: []string{policy}})
		if err != nil {
			return compacted, fmt.Errorf("ask for the %s of topic %s: %w", policy, topic, err)
		}
		for _, entry := range entries {
			if entry.Name == policy && strings.Contains(entry.Value, "compact") {
				compacted = append(compacted, topic)
			}
		}
	}
	return compacted, nil
}
