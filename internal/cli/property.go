package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"pgweir/internal/kafkaconf"
)

// propertyFlag is --property, for a command that reaches Kafka without a job file.
type propertyFlag struct{ pairs []string }

func (p *propertyFlag) add(command *cobra.Command) {
	command.Flags().StringArrayVar(&p.pairs, "property", nil, "a Kafka client `KEY=VALUE` for TLS or login, as in a job file; may be repeated")
}

func cutProperty(pair string) (key, text string, ok bool) {
	key, text, ok = strings.Cut(pair, "=")
	return strings.TrimPrefix(strings.TrimSpace(key), "properties."), text, ok
}

// cutVariable returns the NAME of a text that is ${NAME}.
func cutVariable(text string) (name string, isVariable bool) {
	name, opens := strings.CutPrefix(text, "${")
	name, closes := strings.CutSuffix(name, "}")
	return name, opens && closes
}

// cluster returns the cluster that has the brokers and the properties.
func (p *propertyFlag) cluster(kafka kafkaFlag) (*kafkaconf.Config, error) {
	if len(kafka.brokers()) == 0 {
		return nil, usage("say which brokers with --kafka HOST:PORT or PGWEIR_KAFKA")
	}
	properties := map[string]string{}
	for _, pair := range p.pairs {
		key, text, ok := cutProperty(pair)
		if !ok {
			return nil, usage("--property takes KEY=VALUE, such as --property security.protocol=SSL")
		}
		// A password can then stay out of the command line, which other users see.
		if name, isVariable := cutVariable(text); isVariable {
			text, ok = os.LookupEnv(name)
			if !ok {
				return nil, usage("--property %s names an environment variable that is not set", key)
			}
		}
		properties[key] = text
	}
	properties["bootstrap.servers"] = strings.Join(kafka.brokers(), ",")
	cluster, err := kafkaconf.Parse(properties)
	if err != nil {
		return nil, usageError{err}
	}
	return cluster, nil
}
