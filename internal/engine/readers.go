package engine

import (
	"slices"

	"pgweir/internal/plan"
	"pgweir/kafkain"
)

// openFeeds returns a reader for each Kafka cluster, so that each topic is read once.
func (e *Engine) openFeeds() ([]*feed, error) {
	var feeds []*feed
	for _, table := range e.job.Sources {
		i := slices.IndexFunc(feeds, func(f *feed) bool { return f.sources[0].Kafka == table.Kafka })
		if i < 0 {
			feeds = append(feeds, &feed{sources: []*plan.Source{table}})
		} else {
			feeds[i].sources = append(feeds[i].sources, table)
		}
	}
	for _, f := range feeds {
		var topics []string
		for _, table := range f.sources {
			topics = append(topics, table.Topics...)
		}
		slices.Sort(topics)
		reader, err := kafkain.Open(f.sources[0].Kafka, slices.Compact(topics), e.log)
		if err != nil {
			return nil, err
		}
		f.Reader = reader
	}
	return feeds, nil
}
