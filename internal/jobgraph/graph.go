// Package jobgraph describes a job as people picture it: sources, operators and sinks, and the
// arrows between them. The page draws it, and pgweir check prints it. It knows no operator's kind.
package jobgraph

import (
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/sql/plan"
)

// Role says what part a node has in the graph.
type Role string

// The roles.
const (
	Source   Role = "source"
	Operator Role = "operator"
	Sink     Role = "sink"
)

// Node is a source table, a stage or a sink.
type Node struct {
	ID     string   `json:"id"` // "source rides", "stage 1" or "sink totals"
	Role   Role     `json:"role"`
	Name   string   `json:"name"`   // a table's name in the job file, or an operator's kind
	Detail string   `json:"detail"` // such as its topic or its keys; may be empty
	Inputs []string `json:"inputs"` // the IDs of the nodes that feed it

	Stage   int      `json:"stage,omitzero"`    // an operator's number
	Inserts []string `json:"inserts,omitempty"` // those that write a sink
	Topic   string   `json:"topic,omitempty"`   // that a sink writes
}

// SourceID returns the ID of a source table's node.
func SourceID(name string) string { return "source " + name }

// StageID returns the ID of an operator's node.
func StageID(number int) string { return fmt.Sprint("stage ", number) }

// SinkID returns the ID of a sink's node.
func SinkID(name string) string { return "sink " + name }

// Nodes returns a job's graph, with each node after those that feed it.
func Nodes(job *plan.Job) []Node {
	var nodes []Node
	for _, source := range job.Sources {
		nodes = append(nodes, sourceNode(source))
	}
	for _, stage := range job.Stages {
		nodes = append(nodes, operatorNode(stage))
	}
	for _, sink := range job.Sinks {
		nodes = append(nodes, sinkNode(job, sink))
	}
	return nodes
}

func sourceNode(source *plan.Source) Node {
	detail := "topic " + strings.Join(source.Topics, ", ")
	switch {
	case source.CDC != nil:
		detail = "changes of table " + source.Topics[0]
	case source.Pattern != nil:
		detail = "topics that match " + source.Topics[0]
	case source.Files != nil:
		detail = "files at " + source.Topics[0]
	case source.Generator != nil:
		detail = "generated rows"
	}
	return Node{ID: SourceID(source.Name), Role: Source, Name: source.Name, Detail: detail, Inputs: []string{}}
}

func operatorNode(stage *plan.Stage) Node {
	node := Node{ID: StageID(stage.Number), Role: Operator, Name: stage.Label(), Stage: stage.Number}
	if stage.Changes != nil {
		node.Inputs = []string{SourceID(stage.Changes.Source.Name)}
		return node
	}
	node.Inputs = inputs(stage.Inputs)
	var keys []string
	for _, key := range stage.Keys {
		keys = append(keys, key.Name)
	}
	if stage.Inherits && stage.Window.Size > 0 && len(keys) > 0 {
		keys = keys[1:] // the first is the start of the window that it works within
	}
	node.Detail = sentence(listed("by", keys), listed("looks up", lookups(stage.Inputs)))
	return node
}

func sinkNode(job *plan.Job, sink *plan.Sink) Node {
	node := Node{ID: SinkID(sink.Name), Role: Sink, Name: sink.Name}
	var flows []*plan.Flow
	for _, insert := range job.Inserts {
		if insert.Sink == sink {
			node.Inserts = append(node.Inserts, insert.Name)
			flows = append(flows, insert.Flows...)
		}
	}
	node.Inputs = inputs(flows)
	var target string
	switch {
	case sink.Topic == nil:
		target = "table " + sink.Table.Qualified()
	case sink.Topic.Console != nil:
		target = sink.Topic.Console.Connector + " table"
	default:
		node.Topic = sink.Topic.Topic
		target = "topic " + node.Topic
	}
	node.Detail = sentence(target, listed("looks up", lookups(flows)))
	return node
}

// inputs lists the nodes that some flows start at, each once.
func inputs(flows []*plan.Flow) []string {
	ids := []string{}
	for _, flow := range flows {
		switch {
		case flow.Table != nil:
			ids = appendNew(ids, StageID(flow.Table.Number))
		case flow.Stage != nil:
			ids = appendNew(ids, StageID(flow.Stage.Number))
		case flow.Source != nil:
			ids = appendNew(ids, SourceID(flow.Source.Name))
		}
	}
	return ids
}

// lookups lists the tables that some flows look rows up in.
func lookups(flows []*plan.Flow) (tables []string) {
	for _, flow := range flows {
		for _, step := range flow.Steps {
			if lookup, ok := step.(*plan.Lookup); ok {
				tables = appendNew(tables, lookup.Table.Qualified())
			}
		}
	}
	return tables
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// listed returns a word and some names, or "" if there are no names.
func listed(word string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return word + " " + strings.Join(names, ", ")
}

// sentence joins the parts that are not empty.
func sentence(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}
