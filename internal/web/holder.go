package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"pgweir/internal/jobgraph"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/statement"
	"pgweir/pgstate/status"
)

// holder is the node of the graph that holds the job back.
type holder struct {
	Node string `json:"node"` // its ID
	Why  string `json:"why"`
	Tone tone   `json:"tone"`
}

// findHolder returns nil if nothing holds the job back, or nothing that is in its graph.
func findHolder(job *plan.Job, seen *status.Job, recent load) *holder {
	switch {
	case seen.State == "stalled":
		return stalledSink(job, seen)
	case seen.State == "waiting":
		return awaitedNode(job, seen)
	case seen.State == "catching up":
		return busiestNode(job, seen, recent)
	case seen.State != "running":
		return nil
	}
	for _, p := range seen.Partitions {
		if seen.HeldBy != nil && *seen.HeldBy == p.Label() {
			return &holder{jobgraph.SourceID(p.Source), "the watermark waits for " + p.Label(), busy}
		}
	}
	return nil
}

func stalledSink(job *plan.Job, seen *status.Job) *holder {
	for _, sink := range job.Sinks {
		switch {
		case sink.Table == nil:
		case seen.LockedTable != nil && *seen.LockedTable == sink.Table.Name:
			return &holder{jobgraph.SinkID(sink.Name), "locked by another session", bad}
		case strings.Contains(seen.WaitingFor, statement.Ident(sink.Table.Name)):
			return &holder{jobgraph.SinkID(sink.Name), "takes no rows", bad}
		}
	}
	return nil
}

// awaitedNode returns the sink or the source whose topic the job waits for.
func awaitedNode(job *plan.Job, seen *status.Job) *holder {
	isNamed := func(topic string) bool { return strings.Contains(seen.WaitingFor+" ", " "+topic+" ") }
	for _, sink := range job.Sinks {
		if sink.Topic != nil && isNamed(sink.Topic.Topic) {
			return &holder{jobgraph.SinkID(sink.Name), "Kafka doesn't take its rows", bad}
		}
	}
	for _, source := range job.Sources {
		if slices.ContainsFunc(source.Topics, isNamed) || len(job.Sources) == 1 && seen.Unsent == 0 {
			return &holder{jobgraph.SourceID(source.Name), "can't be read", bad}
		}
	}
	return nil
}

// busiestNode returns the operator or sink that commits spend most time in. If they leave
// the instance idle for most of the time, reading is what is slow.
func busiestNode(job *plan.Job, seen *status.Job, recent load) *holder {
	if recent.committing > 0.5 {
		shares := map[string]float64{}
		rest := recent.committing
		for _, stage := range job.Stages {
			shares[jobgraph.StageID(stage.Number)] = recent.applying[stage.Number]
			rest -= recent.applying[stage.Number] + recent.delivering[stage.Number]
		}
		for _, insert := range job.Inserts {
			for _, flow := range insert.Flows {
				sink := jobgraph.SinkID(insert.Sink.Name)
				switch {
				case flow.Table != nil:
					shares[sink] += recent.delivering[flow.Table.Number]
				case flow.Stage != nil:
					shares[sink] += recent.delivering[flow.Stage.Number]
				default: // rows that pass straight through are written outside any stage
					shares[sink] = max(shares[sink], rest)
				}
			}
		}
		busiest := slices.MaxFunc(jobgraph.Nodes(job), func(a, b jobgraph.Node) int { return cmp.Compare(shares[a.ID], shares[b.ID]) })
		return &holder{busiest.ID, fmt.Sprintf("the busiest, for %.0f%% of the time", 100*min(shares[busiest.ID], 1)), doubtful}
	}
	if len(seen.Partitions) == 0 {
		return nil
	}
	furthest := slices.MaxFunc(seen.Partitions, func(a, b status.Partition) int { return cmp.Compare(a.Lag, b.Lag) })
	why := fmt.Sprintf("%s is %s %s behind", furthest.Label(), humanize.Comma(furthest.Lag), furthest.Unit)
	return &holder{jobgraph.SourceID(furthest.Source), why, doubtful}
}
