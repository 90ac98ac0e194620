package groupby

import (
	"pgweir/internal/operator"
	"pgweir/internal/sql/aggregate"
)

// HeldText is the bytes of text in a buffer's groups.
func HeldText(changes operator.Buffer) (bytes int) {
	var state aggregate.State
	for _, part := range changes.(*buffer).Parts {
		for entry := range part.Groups.Len() {
			part.Groups.State(entry, &state)
			for _, text := range state.Texts {
				bytes += len(text)
			}
		}
	}
	return bytes
}
