package cli

import (
	"cmp"
	"errors"
	"net"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pgweir/internal/sql/option"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate"
)

// needs refuses fewer than n arguments, and says what they are.
func needs(n int, what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < n {
			return usage("%s needs %s: %s", command.Name(), what, command.UseLine())
		}
		return nil
	}
}

func completeJobFiles(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return []cobra.Completion{"sql", "py"}, cobra.ShellCompDirectiveFilterFileExt
}

// postgresFlag is --postgres. Its variable isn't the flag's default, because help
// prints defaults and the URL may hold a password.
type postgresFlag struct{ given string }

func (p *postgresFlag) add(command *cobra.Command) {
	command.Flags().StringVar(&p.given, "postgres", "", "the database, as a postgres:// `URL` (or $PGWEIR_POSTGRES)")
}

func (p *postgresFlag) url() string { return cmp.Or(p.given, os.Getenv("PGWEIR_POSTGRES")) }

// required returns the URL for a command that has no job file to find it in.
func (p *postgresFlag) required() (string, error) {
	if p.url() == "" {
		return "", usage("say which database with --postgres URL or PGWEIR_POSTGRES")
	}
	address, err := option.ParsePostgres(p.url(), "", "")
	if err != nil {
		return "", usage("the address in --postgres or PGWEIR_POSTGRES %w", err)
	}
	return address.URL, nil
}

// kafkaFlag is --kafka.
type kafkaFlag struct{ given string }

func (k *kafkaFlag) add(command *cobra.Command) {
	command.Flags().StringVar(&k.given, "kafka", "", "the brokers, as `HOST:PORT,...` (or $PGWEIR_KAFKA)")
}

func (k *kafkaFlag) brokers() []string {
	return strings.FieldsFunc(cmp.Or(k.given, os.Getenv("PGWEIR_KAFKA")), func(r rune) bool { return r == ',' || r == ' ' })
}

// withBothServers has a command also take the server that it doesn't use, so that
// a script can give every command the same flags, as it can the variables.
func withBothServers(command *cobra.Command) *cobra.Command {
	for _, name := range []string{"postgres", "kafka"} {
		if flags := command.Flags(); flags.Lookup(name) == nil {
			flags.String(name, "", "")
			flags.Lookup(name).Hidden = true
		}
	}
	return command
}

// httpFlag is --http: an address to listen on, on loopback unless it names a host.
type httpFlag string

func (h *httpFlag) String() string { return string(*h) }

func (*httpFlag) Type() string { return "string" }

func (h *httpFlag) Set(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil && address != "" {
		return errors.New("give a port or HOST:PORT, such as 8081 or 0.0.0.0:8081")
	}
	*h = ""
	if address != "" {
		*h = httpFlag(net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	}
	return nil
}

// jobFlags is what the commands that read job files have in common.
type jobFlags struct {
	postgres postgresFlag
	kafka    kafkaFlag
	name     string
	set      []string
	command  *cobra.Command
}

func (j *jobFlags) add(command *cobra.Command) {
	j.postgres.add(command)
	j.kafka.add(command)
	command.Flags().StringVar(&j.name, "name", "", "the job's `NAME`, instead of pipeline.name or the last file's name")
	j.addSet(command)
}

func (j *jobFlags) addSet(command *cobra.Command) {
	j.command = command
	command.Flags().StringArrayVar(&j.set, "set", nil, "a `KEY=VALUE` that wins over the file's SET statements; may be repeated")
}

func (j *jobFlags) options() (plan.Options, error) {
	options := plan.Options{Name: j.name, Postgres: j.postgres.url(), Kafka: j.kafka.brokers(), Set: map[string]string{}}
	options.Context = j.command.Context()
	options.ScriptOutput = j.command.ErrOrStderr()
	for _, pair := range j.set {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return options, usage("--set takes KEY=VALUE, such as --set pgweir.emit=on-update")
		}
		options.Set[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	return options, nil
}

// load plans a job that is about to run.
func (j *jobFlags) load(paths []string) (*plan.Job, error) {
	options, err := j.options()
	if err != nil {
		return nil, err
	}
	job, err := plan.Load(paths, options)
	if err != nil {
		return nil, err
	}
	if job.Postgres == "" {
		return nil, usage("the job names no database to keep its state in; give one with --postgres URL or PGWEIR_POSTGRES")
	}
	return job, pgstate.CheckLimits(job)
}
