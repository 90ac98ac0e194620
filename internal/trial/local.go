package trial

import (
	"fmt"
	"maps"
	"slices"

	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
)

// generatedRows is how many rows a datagen table without an end makes in a trial.
const generatedRows = 1000

// kafkaTables returns the tables that a trial fills from files, through its broker.
func kafkaTables(job *plan.Job) []*plan.Source {
	return slices.DeleteFunc(slices.Clone(job.Sources), func(table *plan.Source) bool { return table.Kafka == nil })
}

// adaptLocal has generators run at full speed to an end, and points filesystem tables at the
// files that are given for them. It returns the options without those files.
func adaptLocal(job *plan.Job, options Options) (Options, error) {
	options.Inputs = maps.Clone(options.Inputs)
	hasTopics := len(kafkaTables(job)) > 0
	for _, table := range job.Sources {
		path, named := options.Inputs[table.Name]
		switch {
		case table.Generator != nil:
			table.Generator.Rate = 0
			if table.Generator.Rows == source.NoLimit {
				table.Generator.Rows = generatedRows
				job.Notes = append(job.Notes, fmt.Sprintf("table %s has no end, so try takes its first %d rows", table.Name, generatedRows))
			}
		case table.Files != nil && named:
			table.Files.Path = path
			delete(options.Inputs, table.Name)
		case table.Files != nil && !hasTopics && options.File != "":
			table.Files.Path = options.File
			options.File = ""
		}
	}
	switch {
	case hasTopics && options.File == "" && len(options.Inputs) == 0:
		return options, syntax.Outside("try").Errorf("table %s is a topic, so try needs a file of rows, after the job files", kafkaTables(job)[0].Name)
	case !hasTopics && options.File != "":
		return options, syntax.Outside(options.File).Errorf("the job has no table left to read this file as; leave it out")
	}
	return options, nil
}
