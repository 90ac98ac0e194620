package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgweir/internal/format/decode"
	"pgweir/internal/kafkaconf"
	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/suggest"
)

// The connectors.
const (
	kafkaConnector  = "kafka"
	upsertConnector = "upsert-kafka"
	jdbcConnector   = "jdbc"
	cdcConnector    = "postgres-cdc"
)

const (
	propertyPrefix = "properties."
	// nowhere stands for an address that an offline plan doesn't know.
	nowhere = "unset.invalid"
	// maxIdentifier is the longest name that Postgres keeps whole.
	maxIdentifier = 63
)

// openTable returns a table's options, checked by name, and its connector, which
// must be one of those that can play the role.
func (p *planner) openTable(t *syntax.CreateTable, hints []syntax.Option, r role, connectors ...string) (*option.Set, string, error) {
	name := t.Name.Last()
	o := option.NewSet(name.Pos, p.env, slices.Concat(t.Options, hints)...)
	if !o.Has("connector") {
		if key := suggest.Nearest("connector", o.Keys()); key != "" {
			o.Fail(key, "'%s' is not an option; did you mean connector?", key)
		}
		o.Require("connector", connectors[0])
	}
	connector := o.Text("connector")
	switch {
	case p.replaced[t] && r == streamed && connector == jdbcConnector:
		return nil, "", replacedSource(t)
	case !slices.Contains(connectors, connector):
		o.Fail("connector", "the connector '%s' is not supported for %s, which is %s; use '%s'%s",
			connector, name.Text, r, strings.Join(connectors, "' or '"), suggest.Hint(connector, connectors))
	case option.Local[connector] != nil:
		checkLocalOptions(o, connector)
	case connector == jdbcConnector:
		o.Known("a jdbc table", option.JDBC, func(string) bool { return false })
	case connector == cdcConnector:
		o.Known("a postgres-cdc table", option.CDC, func(string) bool { return false })
	default:
		o.Known("a "+connector+" table", option.Kafka, func(key string) bool {
			return strings.HasPrefix(key, propertyPrefix) || decode.Owns(key)
		})
	}
	seen := map[string]bool{}
	for _, c := range t.Columns {
		if seen[c.Name.Text] {
			return nil, "", c.Name.Errorf("%s has two columns named %s; remove one", name.Text, c.Name.Text)
		}
		seen[c.Name.Text] = true
	}
	return o, connector, cmp.Or(o.Err(), p.spend(len(t.Columns)+len(t.Options)))
}

// replacedSource is the error for reading a result table that has taken a source's name.
func replacedSource(t *syntax.CreateTable) error {
	statement := "CREATE OR REPLACE"
	if !t.Replace {
		statement = "CREATE TEMPORARY TABLE"
	}
	name := t.Name.Last()
	return name.Errorf("this %s replaces the earlier table %s, which the job needs as its source; give one of the two another name", statement, name.Text)
}

// address returns an option that says where to connect or as whom. Offline, a
// value with an unset variable is replaced by the stand-in, if there is one.
func (p *planner) address(o *option.Set, key, standIn string) string {
	text, complete := o.Peek(key)
	switch {
	case complete || !p.options.Offline:
		return o.Text(key)
	case standIn != "":
		return standIn
	default:
		return text
	}
}

func isSecurity(property string) bool {
	family, _, _ := strings.Cut(property, ".")
	return family == "security" || family == "ssl" || family == "sasl"
}

// cluster returns a table's Kafka connection, the same one for the same properties.
func (p *planner) cluster(t *syntax.CreateTable, r role, o *option.Set, topics []string) (*kafkaconf.Config, error) {
	const servers = "bootstrap.servers"
	properties := map[string]string{}
	declared := kafkaServer(o.Peek(propertyPrefix + servers))
	p.locate(t, r, declared, topics...)
	overridden := p.overrides(declared)
	if overridden {
		properties[servers] = strings.Join(p.options.Kafka, ",")
	}
	plain := p.options.PlainKafka
	for _, key := range o.Keys() {
		switch property, ok := strings.CutPrefix(key, propertyPrefix); {
		case !ok, property == "group.id", property == "auto.offset.reset", p.options.PlainKafka && isSecurity(property):
		case property != servers:
			_, complete := o.Peek(key)
			plain = plain || !complete && isSecurity(property)
			properties[property] = p.address(o, key, "")
		case !overridden:
			properties[servers] = p.address(o, key, nowhere+":9092")
		}
	}
	if plain {
		maps.DeleteFunc(properties, func(property, _ string) bool { return isSecurity(property) })
	}
	config, err := kafkaconf.Parse(properties)
	if fault, ok := errors.AsType[*kafkaconf.PropertyError](err); ok {
		if fault.Key == servers && overridden {
			return nil, syntax.Outside("--kafka").Errorf("the address %s", fault.Problem)
		}
		o.Fail(propertyPrefix+fault.Key, "%v", fault)
	}
	if o.Err() != nil {
		return nil, o.Err()
	}
	// Properties that only tune the Java client don't set connections apart.
	maps.DeleteFunc(properties, func(property, _ string) bool { return !isSecurity(property) })
	key := fmt.Sprintf("%q %q %t %d %q", slices.Sorted(slices.Values(config.Brokers)), config.ClientID, config.ReadCommitted, config.SessionTimeout, properties)
	if p.clusters[key] == nil {
		p.clusters[key] = config
	}
	return p.clusters[key], nil
}

func (p *planner) formatOptions(o *option.Set) map[string]string {
	options := map[string]string{}
	for _, key := range o.Keys() {
		switch {
		case !decode.Owns(key):
		case strings.HasSuffix(key, ".url"):
			options[key] = p.address(o, key, "https://"+nowhere)
		case decode.Secret(key):
			options[key] = p.address(o, key, "unset:unset")
		default:
			options[key] = o.Text(key)
		}
	}
	return options
}

// reportFormatError places a format's error at its option.
func reportFormatError(o *option.Set, err error) {
	if fault, ok := errors.AsType[*decode.OptionError](err); ok {
		o.Fail(fault.Key, "%v", err)
	} else if err != nil {
		o.Fail(o.First("value.format", "format"), "%v", err)
	}
}

// jdbcTable returns where a jdbc table is. The address is empty if it is unknown.
func (p *planner) jdbcTable(t *syntax.CreateTable, r role, o *option.Set) (option.Postgres, TableName) {
	text, complete := o.Peek("url")
	address, _ := option.ParsePostgres(text, "", "")
	declared := postgresServer(text)
	switch {
	case p.overrides(declared):
		// The file's currentSchema is part of the table's name, not of its address.
		schema := address.Schema
		address = *p.override
		if address.Schema == "" {
			address.Schema = schema
		}
	case !complete && p.options.Offline:
		address = option.Postgres{Schema: address.Schema}
	default:
		o.Require("url", "jdbc:postgresql://localhost:5432/postgres")
		var err error
		address, err = option.ParsePostgres(o.Text("url"), p.address(o, "username", ""), p.address(o, "password", ""))
		if err != nil {
			o.Fail("url", "'url' %v", err)
		}
	}
	o.Require("table-name", "results")
	name := strings.TrimSpace(o.Text("table-name"))
	table, ok := parseTableName(name)
	if ok && table.Schema == "" && address.Schema != "" {
		table, ok = parseTableName(address.Schema + "." + name)
	}
	if !ok {
		o.Fail("table-name", "'table-name' takes table or schema.table, each name of at most %d bytes", maxIdentifier)
	}
	p.locate(t, r, declared, cmp.Or(table.Schema, "public")+"."+table.Name)
	return address, table
}
