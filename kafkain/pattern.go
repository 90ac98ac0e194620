package kafkain

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"pgweir/internal/source"
)

// pausePerPartition spaces the listings of a large cluster, whose replies are large too.
const pausePerPartition = time.Millisecond

// listing is what the reader remembers of the cluster's list of topics.
type listing struct {
	matched    []string // the topics that matched the last time; nil before the first
	partitions int      // of all topics in the cluster
}

// subscribed returns the topics to read, sorted: those that are named, and those that match
// a pattern now. A pattern that matches nothing is an error, as a missing topic is.
func (r *Reader) subscribed(ctx context.Context) ([]string, error) {
	if len(r.patterns) == 0 {
		return r.topics, nil
	}
	all, err := askAny(ctx, r, (*sarama.Broker).GetMetadata, r.metadataRequest(nil))
	if err != nil {
		return nil, err
	}
	found := listing{matched: []string{}}
	for _, topic := range all.Topics {
		found.partitions += len(topic.Partitions)
		if !topic.IsInternal && r.patterns.Match(topic.Name) {
			found.matched = append(found.matched, topic.Name)
		}
	}
	slices.Sort(found.matched)
	r.noteListing(found)
	for _, pattern := range r.patterns {
		if !slices.ContainsFunc(found.matched, pattern.Matches) {
			return nil, fmt.Errorf("no topic matches the pattern %s yet", pattern)
		}
	}
	topics := slices.Concat(r.topics, found.matched)
	slices.Sort(topics)
	return slices.Compact(topics), nil
}

// noteListing marks the topics that an earlier listing lacked as awaited.
func (r *Reader) noteListing(found listing) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, topic := range found.matched {
		_, wasListed := slices.BinarySearch(r.listing.matched, topic)
		if r.listing.matched != nil && !wasListed {
			r.awaited[topic] = true
		}
	}
	r.listing = found
}

// discoveryPause is the time between two looks for new partitions and topics.
func (r *Reader) discoveryPause() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return max(discoverEvery, time.Duration(r.listing.partitions)*pausePerPartition)
}

// fingerprint sums up the partitions that a group's leader deals out. Named topics only gain
// partitions, so their count is enough. The topics of a pattern come and go.
func (r *Reader) fingerprint(all []source.Partition) uint32 {
	if len(r.patterns) == 0 {
		return uint32(len(all))
	}
	return crc32.ChecksumIEEE(fmt.Append(nil, all))
}

// outdates reports whether the partitions call for another assignment than one with that fingerprint.
func (r *Reader) outdates(all []source.Partition, fingerprint uint32) bool {
	if len(r.patterns) == 0 {
		return r.fingerprint(all) > fingerprint
	}
	return r.fingerprint(all) != fingerprint
}

// topicsInStep lists the topics, among those of some partitions, that a member reads in step.
func topicsInStep(member source.Member, all []source.Partition) []string {
	topics := slices.Clone(member.InStep)
	for _, p := range all {
		if p.Number == 0 && member.InStepPatterns.Match(p.Topic) {
			topics = append(topics, p.Topic)
		}
	}
	return topics
}
