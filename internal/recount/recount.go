// Package recount asks Kafka whether it still holds the records that a job has counted.
// If it doesn't, the job's results are the only trace of them, and a reset loses it.
package recount

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/IBM/sarama"

	"pgweir/internal/engine"
	"pgweir/internal/kafkaconf"
	"pgweir/internal/source"
	"pgweir/kafkain"
	"pgweir/pgstate/reset"
)

// Obstacles returns a sentence for each reason why the ranges can't be read again, or
// may not be. The clusters are by source table.
func Obstacles(ctx context.Context, ranges []reset.CountedRange, clusters map[string]*kafkaconf.Config) []string {
	bySource := map[string][]reset.CountedRange{}
	for _, counted := range ranges {
		bySource[counted.Source] = append(bySource[counted.Source], counted)
	}
	var obstacles []string
	for _, table := range slices.Sorted(maps.Keys(bySource)) {
		if bySource[table][0].Local {
			obstacles = append(obstacles, fmt.Sprintf("table %s is read from files or generated, and may not give the same rows again", table))
			continue
		}
		losses, err := findLosses(ctx, clusters[table], bySource[table])
		obstacles = append(obstacles, losses...)
		if errors.Is(err, source.ErrRecreated) {
			obstacles = append(obstacles, "Kafka no longer holds what the job has counted: "+err.Error())
		} else if err != nil {
			obstacles = append(obstacles, fmt.Sprintf("Kafka may no longer hold what the job has counted in table %s: %v "+
				"(--kafka gives the brokers, and --file the job file with their login)", table, err))
		}
	}
	return slices.Compact(obstacles)
}

func findLosses(ctx context.Context, cluster *kafkaconf.Config, ranges []reset.CountedRange) ([]string, error) {
	if cluster == nil {
		return nil, errors.New("its address is not stored")
	}
	var topics []string
	for _, counted := range ranges {
		topics = append(topics, counted.Topic)
	}
	topics = slices.Compact(topics)
	reader, err := kafkain.Open(cluster, topics, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	ctx, stop := source.WithoutWaiting(ctx, reader)
	defer stop()
	losses, err := compareLogs(ctx, reader, ranges)
	if err != nil {
		return losses, cmp.Or(context.Cause(ctx), err)
	}
	policies, err := CleanupPolicies(cluster, topics)
	for _, topic := range topics {
		if strings.Contains(policies[topic], "compact") {
			losses = append(losses, fmt.Sprintf("Kafka may no longer hold what the job has counted: topic %s is compacted", topic))
		}
	}
	return losses, err
}

// describeLoss returns "" if the partition still spans the counted offsets.
func describeLoss(counted reset.CountedRange, extents []source.Extent) string {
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

// compareLogs compares the partitions as they are with the ranges.
func compareLogs(ctx context.Context, reader source.Reader, ranges []reset.CountedRange) (losses []string, err error) {
	extents, err := reader.Extents(ctx)
	if err != nil {
		return nil, err
	}
	var spanned []source.Position
	for _, counted := range ranges {
		if loss := describeLoss(counted, extents); loss != "" {
			losses = append(losses, "Kafka no longer holds what the job has counted: "+loss)
		} else {
			spanned = append(spanned, source.Position{Partition: counted.Partition, Next: counted.Next, Landmark: counted.Landmark})
		}
	}
	// On a broker without topic ids, only the records tell a recreated topic from the old one.
	return losses, engine.CheckLandmarks(ctx, reader, spanned)
}

// CleanupPolicies returns each topic's cleanup.policy. Under "compact" a record may be gone though
// older ones are there.
func CleanupPolicies(cluster *kafkaconf.Config, topics []string) (map[string]string, error) {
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
	var resources []*sarama.ConfigResource
	for _, topic := range topics {
		resources = append(resources, &sarama.ConfigResource{Type: sarama.TopicResource, Name: topic, ConfigNames: []string{policy}})
	}
	results, err := admin.DescribeConfigs(resources, sarama.DescribeConfigsOptions{})
	if err != nil {
		return nil, fmt.Errorf("ask for %s: %w", policy, err)
	}
	policies := map[string]string{}
	for _, result := range results {
		if result.ErrorCode != sarama.ErrNoError {
			return policies, fmt.Errorf("ask for the %s of topic %s: %w", policy, result.Name, result.ErrorCode)
		}
		for _, entry := range result.Configs {
			if entry.Name == policy {
				policies[result.Name] = entry.Value
			}
		}
	}
	return policies, nil
}
