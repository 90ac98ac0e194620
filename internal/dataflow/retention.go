package dataflow

import (
	"slices"
	"time"

	"pgweir/windows"
)

// Expire deletes some of the state that is past use: up to limit rows from each table. It
// reports whether more may be left.
func (g *Graph) Expire(retention time.Duration, caughtUp bool, limit int) (more bool, err error) {
	// What a node expires reaches those upstream, which can then delete it in the same commit.
	for _, node := range slices.Backward(g.Nodes) {
		horizon := node.Timeline.Horizon(retention, caughtUp, node.pendingUpstream())
		horizon.Limit = limit
		expiry, err := node.Operator.Expire(horizon)
		if err != nil {
			return false, err
		}
		if err := node.expire(expiry.Times); err != nil {
			return false, err
		}
		more = more || expiry.More
		for _, edge := range node.edges {
			if sink, ok := edge.end.(sinkEnd); ok && len(expiry.Ends) > 0 {
				if err := sink.Forget(expiry.Ends, limit); err != nil {
					return false, err
				}
			}
		}
	}
	return more, nil
}

// expire records times at which rows can no longer count in the node. The nodes that feed it
// must refuse what would give such rows, or a window here would start again from nothing.
func (n *Node) expire(spans []windows.Span) error {
	grown := n.Timeline.Expire(spans)
	if len(grown) == 0 {
		return nil
	}
	n.Expiries++
	for _, from := range n.upstream {
		feeding, err := from.Operator.Feeding(grown)
		if err != nil {
			return err
		}
		if err := from.expire(feeding); err != nil {
			return err
		}
	}
	return nil
}
