// Package suggest finds the known name that a misspelt one was meant to be.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxLength keeps the quadratic distance cheap; no real name is longer.
const maxLength = 256

// Nearest returns the known name closest to word, or "" if none is close.
// Letter case is ignored, and ties go to the first in alphabetical order.
func Nearest(word string, known []string) string {
	if len(word) > maxLength {
		return ""
	}
	best := ""
	limit := max(2, len(word)/3) // the greatest distance that is still a match
	for _, name := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(name))
		if distance >= max(len(word), len(name)) {
			continue // the two have nothing in common
		}
		if distance < limit || distance == limit && (best == "" || name < best) {
			best = name
			limit = distance
		}
	}
	return best
}

// Hint returns "; did you mean NAME?" for the nearest known name, or "".
func Hint(word string, known []string) string {
	if name := Nearest(word, known); name != "" {
		return "; did you mean " + name + "?"
	}
	return ""
}
