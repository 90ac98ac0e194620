// Package kafkaconf turns the Java client properties of a Flink table into a
// connection to Kafka: addresses, TLS and login. A property that bears on
// security is either honoured or refused, and no error repeats a secret.
package kafkaconf

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/IBM/sarama"
)

const (
	defaultClientID       = "pgweir"
	defaultSessionTimeout = 8 * time.Second
)

// Config says how to reach one Kafka cluster. It prints as its addresses alone.
type Config struct {
	Brokers        []string // host:port
	ClientID       string
	ReadCommitted  bool
	SessionTimeout time.Duration

	tls   *tlsSettings // nil without TLS
	login *login       // nil without SASL
}

// PropertyError is a fault in one property. Key lacks the "properties." prefix.
type PropertyError struct {
	Key, Problem string
}

func (e *PropertyError) Error() string { return fmt.Sprintf("'properties.%s' %s", e.Key, e.Problem) }

func refuse(key, format string, args ...any) error {
	return &PropertyError{Key: key, Problem: fmt.Sprintf(format, args...)}
}

// properties are Kafka client properties by name.
type properties map[string]string

// choice returns the property as spelt in allowed, whose first item is the default.
func (p properties) choice(key string, allowed ...string) (string, error) {
	value, set := p[key]
	if !set {
		return allowed[0], nil
	}
	for _, candidate := range allowed {
		if strings.EqualFold(candidate, strings.TrimSpace(value)) {
			return candidate, nil
		}
	}
	return "", refuse(key, "must be one of '%s'", strings.Join(allowed, "', '"))
}

// firstWith returns the first key with the prefix that has a value, or "".
func (p properties) firstWith(prefix string) string {
	for _, key := range slices.Sorted(maps.Keys(p)) {
		if strings.HasPrefix(key, prefix) && p[key] != "" {
			return key
		}
	}
	return ""
}

// list splits a property at commas and white space.
func (p properties) list(key string) []string {
	return strings.Fields(strings.ReplaceAll(p[key], ",", " "))
}

// Parse checks a table's properties.* options, given without that prefix. It
// opens no file and no connection. Its error is a *PropertyError.
func Parse(options map[string]string) (*Config, error) {
	p := properties(options)
	if err := checkNames(p); err != nil {
		return nil, err
	}
	c := &Config{ClientID: defaultClientID, SessionTimeout: defaultSessionTimeout}
	if id := strings.TrimSpace(p["client.id"]); id != "" {
		c.ClientID = id
	}
	if text, set := p["session.timeout.ms"]; set {
		ms, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
		if err != nil || ms <= 0 {
			return nil, refuse("session.timeout.ms", "must be a positive number of milliseconds")
		}
		c.SessionTimeout = time.Duration(ms) * time.Millisecond
	}
	isolation, err := p.choice("isolation.level", "read_committed", "read_uncommitted")
	if err != nil {
		return nil, err
	}
	c.ReadCommitted = isolation == "read_committed"
	if err := c.parseSecurity(p); err != nil {
		return nil, err
	}
	c.Brokers, err = c.parseBrokers(p)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Config) parseSecurity(p properties) error {
	protocol, err := p.choice("security.protocol", "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
	if err != nil {
		return err
	}
	if strings.HasSuffix(protocol, "SSL") {
		c.tls, err = parseTLS(p)
		if err != nil {
			return err
		}
	} else if key := p.firstWith("ssl."); key != "" {
		return refuse(key, "has no effect with security protocol %s, so data would travel unencrypted; "+
			"set 'properties.security.protocol' to 'SSL' or 'SASL_SSL', or remove the option", protocol)
	}
	if strings.HasPrefix(protocol, "SASL") {
		c.login, err = parseLogin(p)
		return err
	}
	if key := p.firstWith("sasl."); key != "" && c.tls == nil {
		return refuse(key, "has no effect with security protocol PLAINTEXT, so there would be no login and no encryption; "+
			"set 'properties.security.protocol' to 'SASL_SSL' or 'SASL_PLAINTEXT', or remove the option")
	}
	return nil
}

func (c *Config) parseBrokers(p properties) ([]string, error) {
	const key = "bootstrap.servers"
	brokers := p.list(key)
	if len(brokers) == 0 {
		return nil, refuse(key, "is required: give the brokers as 'host:port,host:port'")
	}
	for i, address := range brokers {
		// Java clients allow a listener name in front, and ignore it.
		if listener, rest, found := strings.Cut(address, "://"); found {
			if strings.HasSuffix(strings.ToUpper(listener), "SSL") && c.tls == nil {
				return nil, refuse(key, "names an SSL listener, but 'properties.security.protocol' is not 'SSL' or 'SASL_SSL'")
			}
			address = rest
		}
		host, port, err := net.SplitHostPort(address)
		number, portErr := strconv.ParseUint(port, 10, 16)
		if err != nil || portErr != nil || number == 0 || host == "" || strings.ContainsAny(host, "@/") {
			return nil, refuse(key, "must be 'host:port,host:port', which address %d is not", i+1)
		}
		brokers[i] = address
	}
	return brokers, nil
}

func (c *Config) String() string { return strings.Join(c.Brokers, ",") }

// Sarama returns a new client configuration. It reads the key and trust stores.
func (c *Config) Sarama() (*sarama.Config, error) {
	s := sarama.NewConfig()
	s.ClientID = c.ClientID
	s.Metadata.Full = false
	s.Metadata.AllowAutoTopicCreation = false
	s.Consumer.Group.Session.Timeout = c.SessionTimeout
	s.Consumer.Group.Heartbeat.Interval = min(time.Second, c.SessionTimeout/3)
	if c.ReadCommitted {
		s.Consumer.IsolationLevel = sarama.ReadCommitted
	}
	if c.tls != nil {
		config, err := c.tls.load()
		if err != nil {
			return nil, err
		}
		s.Net.TLS.Enable = true
		s.Net.TLS.Config = config
	}
	if c.login != nil {
		c.login.apply(s)
	}
	return s, nil
}
