package plan

// lowerUnlimited lowers a ranking function whose numbers no condition limits.
func (n *rankNode) lowerUnlimited(*planner, columnSet) ([]*flowDraft, error) {
	return nil, n.errNoLimit()
}
