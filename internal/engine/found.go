package engine

import (
	"context"
	"fmt"
	"slices"

	"pgweir/internal/ingest"
	"pgweir/internal/sql/plan"
)

// foundPlaces returns the stored partitions of the tables whose topics come and go.
func (e *Engine) foundPlaces(ctx context.Context) (places []ingest.Place, err error) {
	if !slices.ContainsFunc(e.job.Sources, (*plan.Source).FindsTopics) {
		return nil, nil
	}
	stored, err := e.store.Cursors(ctx)
	for _, cursor := range stored {
		if slices.ContainsFunc(e.job.Sources, func(table *plan.Source) bool { return table.Name == cursor.Source && table.FindsTopics() }) {
			places = append(places, cursor.Place)
		}
	}
	return places, err
}

// vanished returns the stored places whose topics a survey lacks. The places must have been read
// before the survey, or a topic that another instance has just found would be taken for deleted.
func vanished(stored []ingest.Place, surveyed []ingest.Cursor) []ingest.Place {
	type tableTopic struct{ table, topic string }
	present := map[tableTopic]bool{}
	for _, cursor := range surveyed {
		present[tableTopic{cursor.Source, cursor.Topic}] = true
	}
	return slices.DeleteFunc(stored, func(place ingest.Place) bool { return present[tableTopic{place.Source, place.Topic}] })
}

// checkTopicNumbers refuses two topics whose rows a table of changes couldn't tell apart.
func checkTopicNumbers(tables []*plan.Source, surveyed []ingest.Cursor) error {
	for _, table := range tables {
		if !table.Retracts || table.Pattern == nil {
			continue
		}
		byNumber := map[int32]string{}
		for _, cursor := range surveyed {
			if cursor.Source != table.Name {
				continue
			}
			number := table.TopicNumber(cursor.Topic)
			if other, taken := byNumber[number]; taken && other != cursor.Topic {
				return fmt.Errorf("table %s can't keep the rows of %s and %s apart, since the two names have the same hash; "+
					"read one of them as another table", table.Name, other, cursor.Topic)
			}
			byNumber[number] = cursor.Topic
		}
	}
	return nil
}
