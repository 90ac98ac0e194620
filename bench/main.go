// Bench runs the same job files on pgweir and on Flink, over the same preloaded Kafka topics and into
// the same Postgres, checks that the results agree, and prints the medians as Markdown. It runs on
// Linux, from the top of the checkout, with both servers on the same machine: see `make bench`.
//
// To add a workload, put its job in bench/jobs and a line in workloads.go.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/IBM/sarama"
	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"
)

const usage = `usage: make bench ARGS='[flags] [NAME...]'

Runs the named workloads and measurements, or all of them:
  %s

Preloaded topics are reused if Kafka outlives the run: name a running one in PGWEIR_TEST_KAFKA,
or a folder for its data in PGWEIR_KAFKA_DIR. All of them together take about 25 GB.

`

// bench is one invocation: its choices, and its connections to the servers.
type bench struct {
	ctx context.Context // ends at Ctrl-C
	log *slog.Logger

	events, runs  int
	binary        string
	jvmOptions    string
	flinkSettings []string
	engines       []engine
	scratch       string
	registryURL   string

	brokers    []string
	kafkaPort  int
	kafka      sarama.Client
	admin      sarama.ClusterAdmin
	postgres   *pgx.Conn
	postmaster int // its process id
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	b := &bench{ctx: ctx, log: slog.Default()}

	engines := flag.String("engines", "pgweir,flink,streams", "the engines to run")
	clean := flag.Bool("clean", false, "delete the preloaded topics, and run nothing")
	flag.IntVar(&b.events, "events", 0, "events for each run, in place of each workload's own number")
	flag.IntVar(&b.runs, "runs", 3, "runs of each engine on each workload")
	flag.StringVar(&b.binary, "pgweir", "", "the pgweir program; built from the checkout if empty")
	flag.StringVar(&b.jvmOptions, "jvm", "-XX:+UseParallelGC -Xms1g -Xmx4g", "the peers' JVM options")
	flag.Func("flink", "a Flink `setting` to override: key=value, kafka:option=value or jdbc:option=value (repeatable)", func(setting string) error {
		b.flinkSettings = append(b.flinkSettings, setting)
		return nil
	})
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, usage, strings.Join(allNames(), " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.Contains(allNames(), name) {
			return fmt.Errorf("nothing is named %q; flags come first, then any of: %s", name, strings.Join(allNames(), " "))
		}
	}
	if b.runs < 1 || b.events < 0 {
		return errors.New("-runs and -events must be positive")
	}

	if err := b.connect(); err != nil {
		return err
	}
	if *clean {
		return b.deleteTopics(topicPrefix)
	}
	b.scratch, err = os.MkdirTemp("", "pgweir-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	registry := startRegistry()
	defer registry.Close()
	b.registryURL = registry.URL
	for name := range strings.SplitSeq(*engines, ",") {
		e, err := b.prepare(name)
		if err != nil {
			return err
		}
		if name == pgweirName { // it goes first, as the others are compared with it
			b.engines = slices.Insert(b.engines, 0, e)
		} else {
			b.engines = append(b.engines, e)
		}
	}
	return b.report(flag.Args())
}

func allNames() (names []string) {
	for _, w := range workloads {
		names = append(names, w.name)
	}
	for _, s := range suites {
		names = append(names, s.name)
		for _, w := range s.workloads {
			names = append(names, w.name)
		}
	}
	for _, m := range measurements {
		names = append(names, m.name)
	}
	names = append(names, allGrowth)
	for _, shape := range growthShapes {
		names = append(names, shape.name)
	}
	return names
}

// connect opens connections that last until the program exits.
func (b *bench) connect() (err error) {
	b.brokers = strings.Split(os.Getenv("PGWEIR_TEST_KAFKA"), ",")
	_, port, err := net.SplitHostPort(b.brokers[0])
	if err != nil || os.Getenv("PGWEIR_TEST_POSTGRES") == "" {
		return errors.New("use `make bench`, or set PGWEIR_TEST_KAFKA (HOST:PORT) and PGWEIR_TEST_POSTGRES (a superuser's URL)")
	}
	b.kafkaPort, err = strconv.Atoi(port)
	if err != nil {
		return fmt.Errorf("PGWEIR_TEST_KAFKA: %w", err)
	}
	config := sarama.NewConfig()
	config.Metadata.AllowAutoTopicCreation = false
	b.kafka, err = sarama.NewClient(b.brokers, config)
	if err != nil {
		return err
	}
	b.admin, err = sarama.NewClusterAdminFromClient(b.kafka)
	if err != nil {
		return err
	}
	b.postgres, err = pgx.Connect(b.ctx, os.Getenv("PGWEIR_TEST_POSTGRES"))
	if err != nil {
		return err
	}
	backend := int(b.postgres.PgConn().PID())
	if program, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", backend)); !strings.HasPrefix(string(program), "post") {
		return errors.New("Postgres must run on this Linux machine, outside any container, for its CPU time to be read")
	}
	b.postmaster = statOf(backend).parent
	return nil
}

// report runs what is named, or everything, and prints each line as soon as it is known. A failure
// is logged, and the rest still run.
func (b *bench) report(names []string) (failures error) {
	chosen := func(name string) bool { return b.ctx.Err() == nil && (len(names) == 0 || slices.Contains(names, name)) }
	note := func(name string, err error) {
		if err != nil {
			b.log.Error("failed", "name", name, "error", err)
			failures = errors.Join(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	fmt.Printf("%d cores, Postgres %s, medians of %d runs.\n", runtime.NumCPU(), b.postgres.PgConn().ParameterStatus("server_version"), b.runs)
	if slices.ContainsFunc(workloads, func(w workload) bool { return chosen(w.name) }) {
		fmt.Print("\n", throughputHeader, "\n")
	}
	for _, w := range workloads {
		if chosen(w.name) {
			_, err := b.race(w)
			note(w.name, err)
		}
	}
	for _, s := range suites {
		wanted := func(w workload) bool { return chosen(s.name) || chosen(w.name) }
		if slices.ContainsFunc(s.workloads, wanted) {
			fmt.Print("\n", throughputHeader, "\n")
		}
		var standings []standing
		for _, w := range s.workloads {
			if !wanted(w) {
				continue
			}
			ratio, err := b.race(w)
			note(w.name, err)
			if ratio > 0 {
				standings = append(standings, standing{w.name, ratio})
			}
		}
		if len(standings) > 0 {
			fmt.Printf("\n%s: %s.\n", s.name, summarize(standings))
		}
	}
	if slices.ContainsFunc(measurements, func(m measurement) bool { return chosen(m.name) }) {
		fmt.Print("\n| Measurement | Case | Result |\n|---|---|---|\n")
	}
	for _, m := range measurements {
		if !chosen(m.name) {
			continue
		}
		findings, err := m.take(b)
		note(m.name, err)
		for _, f := range findings {
			fmt.Printf("| %s | %s | %s |\n", m.name, f.what, f.result)
		}
	}
	shapes := slices.DeleteFunc(slices.Clone(growthShapes), func(shape workload) bool { return !chosen(allGrowth) && !chosen(shape.name) })
	if len(shapes) > 0 {
		fmt.Print("\n", growthHeader, "\n")
	}
	for _, shape := range shapes {
		note(shape.name, b.growth(shape))
	}
	return errors.Join(failures, b.ctx.Err())
}

func count[T int | int64 | float64](n T) string { return humanize.Comma(int64(n)) }
