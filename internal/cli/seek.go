package cli

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"pgweir/internal/display"
	"pgweir/internal/seek"
	"pgweir/internal/source"
	"pgweir/pgstate/edit"
)

func newSeek() *cobra.Command {
	var flags jobFlags
	var request seek.Request
	command := &cobra.Command{
		Use:   "seek JOB.sql... --to earliest|latest|TIMESTAMP|group:NAME",
		Short: "Give a job new Kafka offsets, and keep its state",
		Long: "Give a job new Kafka offsets and keep its state and results, for a topic that has been recreated or is on\n" +
			"another cluster. The step is recorded in pgweir.seeks, and running instances stop.",
		Example: "  pgweir seek hourly_revenue.sql --to earliest\n" +
			"  pgweir seek hourly_revenue.sql --kafka new-cluster:9092 --to '2026-03-01 12:00:00'",
		Args:              needs(1, "a job file"),
		ValidArgsFunction: completeJobFiles,
		RunE: func(command *cobra.Command, paths []string) error {
			job, err := flags.load(paths)
			if err != nil {
				return err
			}
			request.Bound, err = parseTarget(request.Target, job.Settings.Zone)
			if err != nil {
				return err
			}
			moves, spared, err := seek.Run(command.Context(), job, request, newLog(command))
			if err != nil {
				return err
			}
			for _, topic := range spared {
				command.PrintErrf("note: topic %s is still the one that the job has read, and stays where it is; --topic moves it too\n", topic)
			}
			warnOfMoves(command, moves)
			return printMoves(command.OutOrStdout(), moves)
		},
	}
	flags.add(command)
	command.Flags().StringVar(&request.Target, "to", "", "`WHERE` to read from: earliest, latest, a timestamp, or group:NAME for a consumer group's offsets")
	command.Flags().StringArrayVar(&request.Topics, "topic", nil, "move only this `TOPIC`; may be repeated")
	return command
}

// parseTarget reads --to. A timestamp without an offset is in the job's time zone.
func parseTarget(text string, zone *time.Location) (source.Bound, error) {
	group, isGroup := strings.CutPrefix(text, "group:")
	millis, notMillis := strconv.ParseInt(text, 10, 64)
	switch {
	case text == "earliest":
		return source.Bound{Mode: source.FromEarliest}, nil
	case text == "latest":
		return source.Bound{Mode: source.FromLatest}, nil
	case isGroup && group != "":
		return source.Bound{Mode: source.FromGroup, Group: group}, nil
	case notMillis == nil && millis >= 0:
		return source.Bound{Mode: source.FromTimestamp, Timestamp: millis}, nil
	}
	for _, layout := range []string{"2006-01-02 15:04:05Z07:00", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, "T", " ", 1), zone); err == nil {
			return source.Bound{Mode: source.FromTimestamp, Timestamp: at.UnixMilli()}, nil
		}
	}
	return source.Bound{}, usage("--to takes earliest, latest, group:NAME, or a timestamp such as '2026-03-01 12:00:00' or epoch milliseconds")
}

// warnOfMoves says what a move within a log does to the results.
func warnOfMoves(command *cobra.Command, moves []edit.Move) {
	var twice, skipped int64
	for _, move := range moves {
		if move.Old != nil && !move.OtherLog {
			twice += max(*move.Old-move.New.Next, 0)
			skipped += max(move.New.Next-*move.Old, 0)
		}
	}
	if twice > 0 {
		command.PrintErrf("warning: %d offsets that the job has read will be counted a second time\n", twice)
	}
	if skipped > 0 {
		command.PrintErrf("warning: %d offsets will not be read\n", skipped)
	}
}

func printMoves(out io.Writer, moves []edit.Move) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TABLE\tTOPIC\tPARTITION\tOLD OFFSET\tNEW OFFSET")
	for _, move := range moves {
		old := "none"
		if move.Old != nil {
			old = strconv.FormatInt(*move.Old, 10)
		}
		next := "gone"
		if move.New != nil {
			next = strconv.FormatInt(move.New.Next, 10)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", display.Line(move.Source), move.Topic, move.Number, old, next)
	}
	return table.Flush()
}
