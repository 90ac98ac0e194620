package decode

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/avro"

	"pgweir/internal/format/registry"
)

// AvroOptions are the options of the Avro formats. Plain avro has only a Schema, which wrote every message.
type AvroOptions struct {
	Registry *registry.Client
	Subject  string       // where a sink registers its schema; "" for the topic's
	Schema   *avro.Schema // a sink's schema, or a source's aliases and defaults; may be nil
}

// registryOptions are Flink's names for the properties of the registry's client.
var registryOptions = strings.Fields(`
	url schema-registry.url basic-auth.credentials-source basic-auth.user-info bearer-auth.credentials-source bearer-auth.token
	ssl.keystore.location ssl.keystore.password ssl.truststore.location ssl.truststore.password`)

func (p *Part) configureAvro(o *options) {
	p.Avro.Subject = subjectOption(o)
	p.configureAvroSchema(o)
	p.Avro.Registry = p.newRegistry(o)
}

func subjectOption(o *options) string {
	return cmp.Or(o.text("subject", ""), o.text("schema-registry.subject", ""))
}

func (p *Part) configureAvroSchema(o *options) {
	if key, text, found := o.lookup("schema"); found {
		schema, err := avro.Parse(text)
		if err != nil {
			o.fail(key, "'%s' is no Avro schema: %v", key, err)
		}
		p.Avro.Schema = schema
	}
	p.checkTypes(o, anyType)
}

func (p *Part) newRegistry(o *options) *registry.Client {
	properties, keys := registryProperties(o)
	client, err := registry.New(properties)
	if bad, ok := errors.AsType[*registry.PropertyError](err); ok {
		key := keys[bad.Key]
		o.refuseUnknown(o.prefixes[0]) // a misspelt option explains a missing one
		o.fail(cmp.Or(key, p.Option), "'%s' %s", cmp.Or(key, bad.Key), bad.Problem)
	}
	return client
}

// registryProperties returns the client's properties, and the option behind each.
func registryProperties(o *options) (properties, keys map[string]string) {
	properties = map[string]string{}
	keys = map[string]string{}
	set := func(name, key, text string, given bool) {
		name = strings.TrimPrefix(strings.ReplaceAll(strings.TrimSpace(name), "-", "."), "schema.registry.")
		if given {
			properties[name] = text
		}
		if given || keys[name] == "" {
			keys[name] = key
		}
	}
	if key, list, found := o.lookup("properties"); found {
		for pair := range strings.SplitSeq(list, ",") {
			name, text, ok := strings.Cut(pair, ":")
			if !ok {
				o.fail(key, "'%s' must be 'name:value,name:value'; give a value with a comma as '%[1]s.NAME'", key)
			}
			set(name, key, strings.TrimSpace(text), true)
		}
	}
	for _, prefix := range o.prefixes {
		for _, key := range slices.Sorted(maps.Keys(o.given)) {
			if name, ok := strings.CutPrefix(key, prefix+"properties."); ok {
				o.known = append(o.known, key)
				set(name, key, o.given[key], true)
			}
		}
	}
	for _, name := range registryOptions {
		key, text, found := o.lookup(name)
		set(name, key, text, found)
	}
	return properties, keys
}
