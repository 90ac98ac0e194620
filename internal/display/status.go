package display

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"pgweir/pgstate/status"
)

// Status writes what a job is doing: the verdict first, then the figures behind it.
func Status(w io.Writer, job *status.Job, now time.Time) error {
	fmt.Fprintf(w, "%s is %s: %s\n", Line(job.Name), strings.Replace(job.State, "failed", "down", 1), Line(job.WaitingFor))
	for _, trouble := range job.Troubles {
		if trouble.Problem != job.WaitingFor {
			fmt.Fprintf(w, "warning: %s\n", Line(trouble.Problem))
		}
		if trouble.Remedy != "" {
			fmt.Fprintf(w, "  remedy: %s\n", Line(trouble.Remedy))
		}
	}
	for _, section := range [][][]string{figures(job, now), inserts(job), operators(job), partitions(job)} {
		if len(section) == 0 {
			continue
		}
		fmt.Fprintln(w)
		if err := grid(w, "  ", section); err != nil {
			return err
		}
	}
	return nil
}

func figures(job *status.Job, now time.Time) [][]string {
	n := humanize.Comma
	lag := n(job.Lag) + " records"
	if job.LagBytes > 0 {
		lag += " and " + size(job.LagBytes) + " of WAL"
	}
	watermark := wall(job.Watermark)
	if job.Watermark != nil {
		watermark += " " + job.TimeZone
	}
	if job.HeldBy != nil {
		watermark += ", held by " + *job.HeldBy
	}
	rows := [][]string{
		{"instances", strconv.Itoa(job.Instances)},
		{"lag", lag},
		{"rate", n(int64(job.Rate+0.5)) + " records/s"},
		{"watermark", watermark},
		{"open windows", n(job.OpenWindows)},
		{"records", records(job)},
		{"result rows", fmt.Sprintf("%s published, %s corrected, %s refused", n(job.Published), n(job.Corrected), n(job.Refused))},
	}
	if job.Unsent > 0 {
		rows = append(rows, []string{"unsent", n(job.Unsent) + " rows wait in Postgres to be sent to Kafka"})
	}
	if job.Rebuild != nil {
		rows = append(rows, []string{"rebuild", Rebuild(job.Rebuild)})
	}
	if job.Overdue > 0 {
		rows = append(rows, []string{"overdue", n(job.Overdue) + " of the counted records came after their window had closed"})
	}
	if job.CommonestRejection != nil {
		rows = append(rows, []string{"commonest rejection", *job.CommonestRejection})
	}
	if job.Refusal != nil {
		rows = append(rows, []string{"a refusal", *job.Refusal})
	}
	rows = append(rows, []string{"state", n(job.StateRows) + " rows in " + size(job.StateBytes)})
	for _, slot := range job.Slots {
		text := size(slot.RetainedBytes) + " by slot " + slot.Name
		if !slot.Active {
			text += ", which nothing is reading"
		}
		rows = append(rows, []string{"WAL retained", text})
	}
	if job.LastCommit != nil {
		if at, err := time.Parse(time.RFC3339Nano, *job.LastCommit); err == nil {
			rows = append(rows, []string{"last commit", humanize.RelTime(at, now, "ago", "from now")})
		}
	}
	return rows
}

// records adds up the outcomes only for one INSERT, since a record has one in each.
func records(job *status.Job) string {
	n := humanize.Comma
	if len(job.Inserts) > 1 {
		return n(job.Records) + " read; their outcomes in each INSERT are below"
	}
	return fmt.Sprintf("%s read: %s counted, %s filtered, %s late, %s rejected", n(job.Records), n(job.Counted), n(job.Filtered), n(job.Late), n(job.Rejected))
}

// inserts is left out where the job's figures have said it all.
func inserts(job *status.Job) [][]string {
	if len(job.Inserts) < 2 {
		return nil
	}
	n := humanize.Comma
	rows := [][]string{{"INSERT", "READ", "COUNTED", "FILTERED", "LATE", "REJECTED", "PUBLISHED", "CORRECTED"}}
	for _, i := range job.Inserts {
		rows = append(rows, []string{i.Name, n(i.Records), n(i.Counted), n(i.Filtered), n(i.Late), n(i.Rejected), n(i.Published), n(i.Corrected)})
	}
	return rows
}

func operators(job *status.Job) [][]string {
	if len(job.Operators) == 0 {
		return nil
	}
	n := humanize.Comma
	rows := [][]string{{"STAGE", "INSERT", "OPERATOR", "IN", "OUT", "STATE", "WAITING FOR"}}
	for _, o := range job.Operators {
		rows = append(rows, []string{strconv.Itoa(o.Stage), o.Insert, o.Kind, n(o.RowsIn), n(o.RowsOut), size(o.StateBytes), o.WaitingFor})
	}
	return rows
}

// Rebuild says in a line how far a rebuild has come.
func Rebuild(rebuild *status.Rebuild) string {
	text := fmt.Sprintf("%s of %s records for %s", humanize.Comma(rebuild.Done), humanize.Comma(rebuild.Total), strings.Join(rebuild.Inserts, ", "))
	if rebuild.Running && rebuild.SecondsLeft != nil {
		text += fmt.Sprintf(", about %s to go", time.Duration(*rebuild.SecondsLeft)*time.Second)
	}
	return text
}

func partitions(job *status.Job) [][]string {
	if len(job.Partitions) == 0 {
		return nil
	}
	rows := [][]string{{"TOPIC", "PARTITION", "LAG", "WATERMARK", "IDLE", "READ BY"}}
	for _, p := range job.Partitions {
		lag := humanize.Comma(p.Lag)
		idle := "no"
		owner := "-"
		if p.Unit == "bytes" {
			lag = size(p.Lag)
		}
		if p.Idle {
			idle = "yes"
		}
		if p.Owner != nil && job.Instances > 0 {
			owner = *p.Owner
		}
		rows = append(rows, []string{p.Topic, strconv.Itoa(int(p.Partition)), lag, wall(p.Watermark), idle, owner})
	}
	return rows
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func wall(iso *string) string {
	if iso == nil {
		return "none"
	}
	return strings.Replace(*iso, "T", " ", 1)
}
