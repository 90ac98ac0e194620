package display

import (
	"slices"
	"strings"

	"pgweir/internal/jobgraph"
)

// Graph returns a job's graph as text: a tree for each source, in which rows flow from a
// line to those beneath it. A node with several inputs is spelt out only the first time.
func Graph(nodes []jobgraph.Node) string {
	tree := graphTree{nodes: nodes, written: map[string]bool{}}
	for _, node := range nodes {
		if len(node.Inputs) == 0 {
			tree.write(node, "", "")
		}
	}
	return tree.text.String()
}

type graphTree struct {
	nodes   []jobgraph.Node
	written map[string]bool // by ID
	text    strings.Builder
}

// write adds a node's line after the prefix first, and the lines of what it feeds after rest.
func (t *graphTree) write(node jobgraph.Node, first, rest string) {
	if t.written[node.ID] {
		t.text.WriteString(first + Line(node.ID) + " (see above)\n")
		return
	}
	t.written[node.ID] = true
	description := node.Detail
	if node.Role == jobgraph.Operator {
		description = strings.TrimSuffix(node.Name+", "+node.Detail, ", ")
	}
	t.text.WriteString(first + Line(node.ID+": "+description) + "\n")

	fed := slices.DeleteFunc(slices.Clone(t.nodes), func(other jobgraph.Node) bool { return !slices.Contains(other.Inputs, node.ID) })
	for i, next := range fed {
		if i < len(fed)-1 {
			t.write(next, rest+"├─ ", rest+"│  ")
		} else {
			t.write(next, rest+"└─ ", rest+"   ")
		}
	}
}
