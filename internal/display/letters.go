package display

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"pgweir/pgstate/deadletter"
)

// shownLength is how many characters of a key or a payload a list shows, unless it is JSON.
const shownLength = 400

// Letters writes about a selection of a job's dead letters or late events.
type Letters struct {
	Out    io.Writer
	Job    string
	Filter deadletter.Filter
	AsJSON bool

	listed int
}

// Summary writes how many records there are of each reason.
func (l *Letters) Summary(summary *deadletter.Summary) error {
	if l.AsJSON {
		return l.writeJSON("", summary, "\n")
	}
	if err := l.writeTotal(summary.Records); err != nil || summary.Records == 0 {
		return err
	}
	rows := [][]string{{"RECORDS", "OLDEST", "NEWEST", "INSERTS", "REASON"}}
	for _, reason := range summary.Reasons {
		rows = append(rows, []string{
			humanize.Comma(reason.Records), humanize.Time(reason.Oldest), humanize.Time(reason.Newest),
			strings.Join(reason.Inserts, ", "), reason.Reason,
		})
	}
	fmt.Fprintln(l.Out)
	if err := grid(l.Out, "  ", rows); err != nil || summary.MoreReasons == 0 {
		return err
	}
	_, err := fmt.Fprintf(l.Out, "  and %s more; --limit 0 shows all\n", humanize.Comma(summary.MoreReasons))
	return err
}

// Record writes the next record of a list. It keeps nothing, so a list may have any length.
func (l *Letters) Record(record *deadletter.Record) error {
	l.listed++
	if l.AsJSON && l.listed == 1 {
		return l.writeJSON("[\n", record, "")
	}
	if l.AsJSON {
		return l.writeJSON(",\n", record, "")
	}
	var text strings.Builder
	if l.listed > 1 {
		text.WriteString("\n")
	}
	fmt.Fprintf(&text, "id %d: offset %d of %s, partition %d, set aside at %s UTC\n",
		record.ID, record.Offset, Line(record.Topic), record.Partition, record.SetAsideAt.UTC().Format(time.DateTime))
	for _, outcome := range record.Outcomes {
		fmt.Fprintf(&text, "  INSERT INTO %s: %s\n", Line(outcome.Insert), Line(outcome.Reason))
	}
	if record.Key != nil {
		fmt.Fprintf(&text, "  key: %s\n", beginning(*record.Key))
	}
	if record.Payload != nil {
		fmt.Fprintf(&text, "  payload: %s\n", beginning(*record.Payload))
	}
	_, err := io.WriteString(l.Out, text.String())
	return err
}

// EndList follows the last record of a list.
func (l *Letters) EndList() (err error) {
	switch {
	case l.AsJSON && l.listed == 0:
		_, err = fmt.Fprintln(l.Out, "[]")
	case l.AsJSON:
		_, err = fmt.Fprintln(l.Out, "\n]")
	case l.listed == 0:
		err = l.writeTotal(0)
	}
	return err
}

// Purged writes what a purge has done.
func (l *Letters) Purged(purged deadletter.Purged) error {
	if l.AsJSON {
		return l.writeJSON("", purged, "\n")
	}
	text := fmt.Sprintf("%s: purged %s", Line(l.Job), l.count(purged.Records))
	if purged.Kept > 0 {
		text += fmt.Sprintf("; other INSERTs still have %s of them", humanize.Comma(purged.Kept))
	}
	_, err := fmt.Fprintln(l.Out, text)
	return err
}

func (l *Letters) writeTotal(records int64) error {
	text := Line(l.Job) + " has " + l.count(records)
	if l.Filter.Narrows() {
		text += " within the filters"
	}
	_, err := fmt.Fprintln(l.Out, text)
	return err
}

func (l *Letters) count(records int64) string {
	noun := "dead letter"
	if l.Filter.Late {
		noun = "late event"
	}
	if records != 1 {
		noun += "s"
	}
	return humanize.Comma(records) + " " + noun
}

func (l *Letters) writeJSON(before string, value any, after string) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		_, err = io.WriteString(l.Out, before+escape(string(text), "\n")+after)
	}
	return err
}

func beginning(text string) string {
	shown := fmt.Sprintf("%.*s", shownLength, text)
	if len(shown) < len(text) {
		shown += "..."
	}
	return Line(shown)
}
