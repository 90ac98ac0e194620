package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pgweir/internal/format/registry"
	"pgweir/internal/infer"
	"pgweir/internal/kafkaconf"
)

// initPatience bounds the wait for a schema registry, which a job would wait for without end.
const initPatience = time.Minute

type initFlags struct {
	postgres   postgresFlag
	kafka      kafkaFlag
	lines      linesFlag
	properties propertyFlag
	registry   string
}

func newInit() *cobra.Command {
	var flags initFlags
	command := &cobra.Command{
		Use:   "init TOPIC|FILE",
		Short: "Print a first job for a topic or a data file",
		Long: "Sample a topic's messages, or the rows of a JSON Lines, CSV, Parquet or log file, and print a job that runs as it is:\n" +
			"the table with its types, format and likely event time, and a count by window. Passwords are left out of it.",
		Example: "  pgweir init rides --kafka localhost:9092 > rides.sql\n" +
			"  pgweir init orders --kafka localhost:9092 --registry http://localhost:8081 > orders.sql\n" +
			"  pgweir init green_tripdata_2025-10.parquet > trips.sql",
		Args: cobra.MatchAll(needs(1, "a topic or a data file"), cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			postgres, err := flags.postgresOptions()
			if err != nil {
				return err
			}
			table, err := flags.describe(command, args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(command.OutOrStdout(), table.Job(postgres))
			return err
		},
	}
	flags.postgres.add(command)
	flags.kafka.add(command)
	flags.lines.add(command)
	flags.properties.add(command)
	command.Flags().StringVar(&flags.registry, "registry", "", "the schema registry's `URL`, for Avro or Protobuf; it may hold USER:PASSWORD@")
	return command
}

var dataExtensions = []string{".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".gz"}

func (f *initFlags) describe(command *cobra.Command, name string) (*infer.Table, error) {
	info, err := os.Stat(name)
	isFile := err == nil && info.Mode().IsRegular()
	hasKafka := len(f.kafka.brokers()) > 0
	switch {
	case isFile:
		return infer.FromFile(command.Context(), name, f.lines.layout(command), newLog(command))
	case name == "-", err == nil && !hasKafka:
		return nil, usage("init takes one regular file, which the job then reads; for a folder, name a file in it and edit the job's 'path'")
	case strings.ContainsAny(name, `/\`), !hasKafka && slices.Contains(dataExtensions, filepath.Ext(name)):
		return nil, usage("there is no file %s", name)
	}
	cluster, err := f.properties.cluster(f.kafka)
	if err != nil {
		return nil, err
	}
	schemas, err := f.schemaRegistry()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(command.Context(), initPatience)
	defer cancel()
	table, err := infer.FromTopic(ctx, cluster, name, f.kafkaOptions(), schemas, newLog(command))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("Kafka or the schema registry has not answered within %s", initPatience)
	}
	return table, err
}

// kafkaOptions returns the connection for the job file. A variable stands in for each secret.
func (f *initFlags) kafkaOptions() []infer.Option {
	options := []infer.Option{{Key: "properties.bootstrap.servers", Value: strings.Join(f.kafka.brokers(), ",")}}
	for _, pair := range f.properties.pairs {
		key, text, _ := cutProperty(pair)
		if _, isVariable := cutVariable(text); kafkaconf.Secret(key) && !isVariable {
			text = "${KAFKA_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_")) + "}"
		}
		options = append(options, infer.Option{Key: "properties." + key, Value: text})
	}
	return options
}

// schemaRegistry returns nil without --registry.
func (f *initFlags) schemaRegistry() (*infer.Registry, error) {
	if f.registry == "" {
		return nil, nil
	}
	client, err := registry.New(map[string]string{"url": f.registry})
	if err != nil {
		return nil, usage("--registry: %v", err)
	}
	options := []infer.Option{{Key: "url", Value: client.String()}}
	if strings.Contains(f.registry, "@") {
		options = append(options, infer.Option{Key: "basic-auth.user-info", Value: "${REGISTRY_USER_INFO}"})
	}
	return &infer.Registry{Client: client, Options: options}, nil
}

// postgresOptions returns the result table's connection for the job file, without its password.
func (f *initFlags) postgresOptions() ([]infer.Option, error) {
	if f.postgres.url() == "" {
		return []infer.Option{{Key: "url", Value: "jdbc:postgresql://localhost:5432/postgres"}, {Key: "username", Value: "postgres"}}, nil
	}
	given, err := f.postgres.required()
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(given)
	if err != nil {
		return nil, usage("write the Postgres URL as postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	login := address.User
	query := address.Query()
	_, hasPassword := login.Password()
	hasPassword = hasPassword || query.Has("password")
	query.Del("password")
	query.Del("sslpassword")
	address.Scheme = "postgresql"
	address.User = nil
	address.RawQuery = query.Encode()
	options := []infer.Option{{Key: "url", Value: "jdbc:" + address.String()}}
	if login.Username() != "" {
		options = append(options, infer.Option{Key: "username", Value: login.Username()})
	}
	if hasPassword {
		options = append(options, infer.Option{Key: "password", Value: "${PGPASSWORD}"})
	}
	return options, nil
}
