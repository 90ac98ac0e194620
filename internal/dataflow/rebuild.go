package dataflow

import (
	"maps"
	"slices"

	"pgweir/internal/operator"
	"pgweir/windows"
)

// Upgrade has each operator fill its tables from those of stored format 1.
func (g *Graph) Upgrade() error {
	// A node upgrades what it has stored before those upstream give it anything.
	for _, node := range slices.Backward(g.Nodes) {
		node.shareExpired()
		if upgrader, ok := node.Operator.(operator.Upgrader); ok {
			if err := g.restoreFrom(node, upgrader.Upgrade); err != nil {
				return err
			}
		}
	}
	return nil
}

// shareExpired tells the nodes that keep rows for this one which times it has expired. Format 1
// had no such nodes, and they would otherwise start those windows again from nothing.
func (n *Node) shareExpired() {
	for _, from := range n.upstream {
		if _, keepsRows := from.Operator.(operator.Replayer); !keepsRows {
			continue
		}
		if grown := from.Timeline.Expire(n.Timeline.Expired); len(grown) > 0 {
			from.Expiries++
		}
	}
}

// restoreFrom calls a node's operator, and has the nodes that it feeds store what it emits
// without changing anything after them.
func (g *Graph) restoreFrom(node *Node, call func() error) error {
	var fed []*Node
	for _, other := range g.Nodes {
		if slices.Contains(other.upstream, node) {
			fed = append(fed, other)
			other.muted = true
		}
	}
	if err := node.do(call); err != nil {
		return err
	}
	for _, other := range fed {
		if err := other.apply(other.takeWaiting(), nil); err != nil {
			return err
		}
		other.muted = false
	}
	return nil
}

// Rebuild fills a node's empty tables from the rows that are kept for it, after an edit has
// changed what they mean. Publishing everything again then replaces those rows. A window with
// a row that retention keeps from being made again is left as it is, and becomes final.
func (g *Graph) Rebuild(node *Node) error {
	expired := map[int]windows.Spans{} // by stage number
	for _, other := range g.Nodes {
		expired[other.Stage.Number] = other.Timeline.Expired
	}
	orphaned := map[windows.Span]bool{}
	findOrphans := func(chunk *operator.Chunk) {
		for i, origin := range chunk.Origins {
			if expired[origin.Stage].Covers(origin.Span) {
				orphaned[node.Stage.Window.Reach(operator.Millis(chunk.Row(i)[0]))] = true
			}
		}
	}
	for _, from := range node.upstream {
		if kept, ok := from.Operator.(operator.Replayer); ok {
			from.watch = findOrphans
			if err := g.restoreFrom(from, kept.Replay); err != nil {
				return err
			}
			from.watch = nil
		}
	}
	return node.expire(slices.Collect(maps.Keys(orphaned)))
}
