package datafile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
)

// likeliestSeparator tells the separator from the head of a file. A wrong one cuts
// quoted cells apart and so leaves bare quotes. Rows with those are a last resort.
func likeliestSeparator(head []byte) rune {
	return cmp.Or(bestSeparator(head, false), bestSeparator(head, true), ',')
}

// bestSeparator returns the one that splits the most rows equally, and then into the
// most fields. It returns 0 if none splits half of the rows equally.
func bestSeparator(head []byte, allowBare bool) (best rune) {
	var bestRows, bestWidth int
	for _, separator := range "\t;|," {
		rowsByWidth, total := countWidths(head, separator, allowBare)
		for width, rows := range rowsByWidth {
			if 2*rows >= total && cmp.Or(rows-bestRows, width-bestWidth) > 0 {
				best = separator
				bestRows = rows
				bestWidth = width
			}
		}
	}
	return best
}

// countWidths counts the rows that a separator splits, and all rows from the first of those on.
func countWidths(head []byte, separator rune, allowBare bool) (rowsByWidth map[int]int, total int) {
	rowsByWidth = map[int]int{}
	reader := newCSV(bytes.NewReader(head), separator)
	for {
		row, err := reader.read()
		if errors.Is(err, io.EOF) {
			return rowsByWidth, total
		}
		if err == nil && len(row.cells) == 1 && row.cells[0] == "" {
			continue
		}
		if err == nil && len(row.cells) > 1 && (allowBare || !reader.hasBareQuote) {
			rowsByWidth[len(row.cells)]++
		}
		if len(rowsByWidth) > 0 { // lines above the table don't count against it
			total++
		}
	}
}
