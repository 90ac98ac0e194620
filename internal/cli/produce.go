package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"pgweir/internal/format/datafile"
	"pgweir/internal/kafkaconf"
	"pgweir/internal/produce"
)

const ridesPerSecond = 100

type produceFlags struct {
	produce.Feed
	kafka       kafkaFlag
	lines       linesFlag
	compression string
	properties  propertyFlag
	partitions  int32
	late        float64
	count       int
}

// linesFlag is --lines, whose default depends on the file's name.
type linesFlag struct{ lines bool }

func (f *linesFlag) add(command *cobra.Command) {
	command.Flags().BoolVar(&f.lines, "lines", false, "make each line a message as it is (default for .log and .txt; --lines=false reads those as CSV or JSON)")
}

func (f *linesFlag) layout(command *cobra.Command) datafile.Layout {
	switch {
	case !command.Flags().Changed("lines"):
		return datafile.ByName
	case f.lines:
		return datafile.Lines
	}
	return datafile.ByContent
}

func newProduce() *cobra.Command {
	var flags produceFlags
	command := &cobra.Command{
		Use:   "produce TOPIC [FILE]",
		Short: "Send a file's rows, or made-up taxi rides, to a topic",
		Long: "Send the rows of a JSON Lines, CSV or Parquet file (- is standard input) as JSON messages, in file order.\n" +
			"Send each line of a .log or .txt file as it is.\n" +
			"Without a file, send made-up taxi rides until Ctrl-C. A missing topic is created.",
		Example: "  pgweir produce green-trips green_tripdata_2025-10.parquet --kafka localhost:9092\n" +
			"  pgweir produce orders orders.csv.gz --key customer_id --rate 500\n" +
			"  tail -f app.log | pgweir produce logs - --lines\n" +
			"  pgweir produce rides --late 0.5",
		Args: cobra.MatchAll(needs(1, "a topic"), cobra.MaximumNArgs(2)),
		RunE: func(command *cobra.Command, args []string) error {
			cluster, err := flags.check(command, len(args) == 2)
			if err != nil {
				return err
			}
			if len(args) == 1 {
				if info, err := os.Stat(args[0]); err == nil && info.Mode().IsRegular() && filepath.Ext(args[0]) != "" {
					return usage("%s is a file, and the topic comes first: pgweir produce TOPIC %[1]s", args[0])
				}
				if !command.Flags().Changed("rate") {
					flags.Rate = ridesPerSecond
				}
				return flags.send(command, cluster, args[0], produce.Rides(rand.Uint64(), flags.late, flags.count, time.Now), nil)
			}
			file, err := datafile.Open(command.Context(), args[1], flags.lines.layout(command))
			if err != nil {
				return err
			}
			defer file.Close()
			if file.IsLines() && !command.Flags().Changed("lines") && strings.Contains(strings.ToLower(filepath.Base(args[1])), ".txt") {
				command.PrintErrln("sending each line as it is; --lines=false would read the file as CSV or JSON")
			}
			return flags.send(command, cluster, args[0], file.Next, file)
		},
	}
	flags.kafka.add(command)
	flags.lines.add(command)
	command.Flags().StringVar(&flags.compression, "compression", "none", "compress with this `CODEC`: "+strings.Join(produce.Compressions(), ", "))
	_ = command.RegisterFlagCompletionFunc("compression", cobra.FixedCompletions(produce.Compressions(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	flags.properties.add(command)
	command.Flags().Int32Var(&flags.partitions, "partitions", 3, "create a missing topic with `N` partitions")
	command.Flags().Float64Var(&flags.Rate, "rate", 0, fmt.Sprintf("send `N` messages a second; 0 is no limit (default 0 for a file, %d for rides)", ridesPerSecond))
	command.Flags().StringVar(&flags.Key, "key", "", "use this `FIELD` as each message's key")
	command.Flags().Float64Var(&flags.late, "late", 0.2, "the `SHARE` of made-up rides that are 3-10 s late, from 0 to 1")
	command.Flags().IntVar(&flags.count, "count", 0, "stop after `N` made-up rides")
	return command
}

// check refuses flags that make no sense, and returns the cluster that they name.
func (f *produceFlags) check(command *cobra.Command, hasFile bool) (*kafkaconf.Config, error) {
	switch {
	case hasFile && (command.Flags().Changed("late") || command.Flags().Changed("count")):
		return nil, usage("--late and --count are for made-up rides, not for a file")
	case !hasFile && command.Flags().Changed("lines"):
		return nil, usage("--lines is for a file; name one, or - for standard input")
	case !(f.late >= 0 && f.late <= 1):
		return nil, usage("--late takes a share from 0 to 1, such as 0.2")
	case !(f.Rate >= 0), f.count < 0, f.partitions < 1:
		return nil, usage("--rate and --count can't be negative, and --partitions is at least 1")
	}
	return f.properties.cluster(f.kafka)
}

// send sends rows, which come from file unless that is nil.
func (f *produceFlags) send(command *cobra.Command, cluster *kafkaconf.Config, topic string, next func() (datafile.Row, error), file *datafile.Reader) error {
	compression, known := produce.Compression(f.compression)
	if !known {
		return usage("--compression takes one of %s", strings.Join(produce.Compressions(), ", "))
	}
	producer, err := interruptible(command.Context(), func() (*produce.Producer, error) {
		return produce.Open(cluster, topic, f.partitions, compression)
	})
	if err != nil {
		return err
	}
	if producer.Created {
		command.PrintErrf("created topic %s with %d partitions\n", topic, f.partitions)
	}
	progress := func() (done, total int64) { return producer.Sent(), int64(f.count) }
	if file != nil {
		progress = file.Progress
	}
	var bar *progressbar.ProgressBar
	if isTerminal(command.ErrOrStderr()) {
		_, total := progress()
		bar = newBar(command.ErrOrStderr(), "sending to "+topic, cmp.Or(total, -1), file != nil)
	}
	f.Log = newLog(command)
	err = producer.Send(command.Context(), f.Feed, func() (datafile.Row, error) {
		if bar != nil {
			done, _ := progress()
			_ = bar.Set64(done) // a bar that can't be drawn harms nothing
		}
		return next()
	})
	interrupted := command.Context().Err() != nil
	if interrupted {
		err = nil
	}
	err = cmp.Or(producer.Close(), err)
	if bar != nil {
		_ = bar.Clear()
	}
	if file != nil {
		for _, respelt := range file.Respelt() {
			command.PrintErrf("the column %q got %s; %s\n", respelt.Column, respelt.Example, datafile.KeepSpelling)
		}
	}
	switch {
	case producer.Unconfirmed() > 0:
		return fmt.Errorf("%w (%d messages had been sent, and the broker has not confirmed %d more)",
			cmp.Or(err, errors.New("interrupted")), producer.Sent(), producer.Unconfirmed())
	case err != nil:
		return fmt.Errorf("%w (%d messages had been sent)", err, producer.Sent())
	case interrupted && file != nil:
		return fmt.Errorf("interrupted after the first %d rows", producer.Sent())
	}
	_, err = fmt.Fprintf(command.OutOrStdout(), "sent %d messages to %s\n", producer.Sent(), topic)
	return err
}
