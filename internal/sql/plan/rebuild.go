package plan

import (
	"slices"
	"strings"
)

// Target says where a sink's rows go, as StoredInsert.Target does.
func (s *Sink) Target() string {
	target, _, _ := strings.Cut(storableText(s.target()), " with key ")
	return target
}

// Topic returns the Kafka topic that the INSERT writes, or "".
func (i *StoredInsert) Topic() string {
	if topic, isTopic := strings.CutPrefix(strings.TrimPrefix(i.Target, "upsert "), "topic "); isTopic {
		return topic
	}
	return ""
}

// SourcesOf lists the sources whose records reach an INSERT.
func (j *Job) SourcesOf(insert *Insert) []*Source {
	return slices.DeleteFunc(slices.Clone(j.Sources), func(source *Source) bool {
		return !slices.ContainsFunc(insert.Flows, func(f *Flow) bool {
			return f.Source == source || f.Stage != nil && slices.Contains(f.Stage.Sources, source.Name)
		})
	})
}

// Restrict leaves the job only some of its INSERTs, and what those need. Its stages keep their numbers.
func (j *Job) Restrict(inserts map[string]bool) {
	j.Inserts = slices.DeleteFunc(j.Inserts, func(insert *Insert) bool { return !inserts[insert.Name] })
	j.Stages = slices.DeleteFunc(j.Stages, func(stage *Stage) bool { return !inserts[stage.Insert.Name] })
	j.Sinks = slices.DeleteFunc(j.Sinks, func(sink *Sink) bool {
		return !slices.ContainsFunc(j.Inserts, func(insert *Insert) bool { return insert.Sink == sink })
	})
	var read []*Source
	for _, insert := range j.Inserts {
		read = append(read, j.SourcesOf(insert)...)
	}
	j.Sources = slices.DeleteFunc(j.Sources, func(source *Source) bool { return !slices.Contains(read, source) })
}

// WithTopics returns a stored definition in which each Kafka source reads what the job's source
// of that name does.
func (j *Job) WithTopics(stored Definition) Definition {
	stored.Identity = each(stored.Identity, func(line string) string {
		for _, source := range j.Sources {
			subject := storableText(source.Name) + " reads "
			if source.Kafka != nil && (strings.HasPrefix(line, subject+"topic ") || strings.HasPrefix(line, subject+"the topics ")) {
				return subject + storableText(source.describeInput())
			}
		}
		return line
	})
	return stored
}
