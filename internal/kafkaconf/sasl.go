package kafkaconf

import (
	"fmt"
	"slices"
	"strings"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"
)

// The properties that name the Java classes which get a login's token.
const (
	loginHandlerKey  = "sasl.login.callback.handler.class"
	clientHandlerKey = "sasl.client.callback.handler.class"
)

// login is a SASL user name and password, or else a source of tokens.
type login struct {
	mechanism      sarama.SASLMechanism
	user, password string
	tokens         sarama.AccessTokenProvider
}

func parseLogin(p properties) (*login, error) {
	mechanisms := []string{sarama.SASLTypePlaintext, sarama.SASLTypeSCRAMSHA256, sarama.SASLTypeSCRAMSHA512, sarama.SASLTypeOAuth, mskMechanism}
	if _, set := p["sasl.mechanism"]; !set {
		return nil, refuse("sasl.mechanism", "is required with SASL: one of '%s'", strings.Join(mechanisms, "', '"))
	}
	mechanism, err := p.choice("sasl.mechanism", mechanisms...)
	switch {
	case err != nil:
		return nil, err
	case mechanism == mskMechanism, mechanism == sarama.SASLTypeOAuth && usesMSK(p):
		return parseMSK(p)
	case mechanism == sarama.SASLTypeOAuth:
		return parseOAuth(p)
	}
	return parsePassword(p, mechanism)
}

// checkHandlers refuses a callback handler other than those whose work pgweir does itself.
func checkHandlers(p properties, known ...string) error {
	for _, key := range []string{loginHandlerKey, clientHandlerKey} {
		if p[key] != "" && !slices.Contains(known, className(p[key])) {
			return refuse(key, "names a Java class that pgweir does not support with this 'properties.sasl.mechanism'")
		}
	}
	return nil
}

func parsePassword(p properties, mechanism string) (*login, error) {
	if err := checkHandlers(p); err != nil {
		return nil, err
	}
	if key := p.firstWith("sasl.oauthbearer."); key != "" {
		return nil, refuse(key, "has no effect with the mechanism %s; use 'OAUTHBEARER', or remove the option", mechanism)
	}
	module := "org.apache.kafka.common.security.scram.ScramLoginModule"
	if mechanism == sarama.SASLTypePlaintext {
		module = "org.apache.kafka.common.security.plain.PlainLoginModule"
	}
	entry, wellFormed := parseJAAS(p[jaasKey])
	l := &login{mechanism: sarama.SASLMechanism(mechanism), user: entry.options["username"], password: entry.options["password"]}
	switch {
	// Either module only holds the two strings, so Java clients work with the other mechanism's as well.
	case entry.module != "" && entry.module != "PlainLoginModule" && entry.module != "ScramLoginModule":
		return nil, refuse(jaasKey, "names a login module that pgweir does not support; with %s, use %s", mechanism, module)
	case !entry.hasOnly("username", "password", "serviceName"): // only Kerberos reads the last
		return nil, refuse(jaasKey, "has an option other than username and password, which pgweir does not support")
	case !wellFormed || l.user == "" || l.password == "":
		return nil, refuse(jaasKey, `must have the form: %s required username="..." password="...";`, module)
	}
	return l, nil
}

func (l *login) apply(s *sarama.Config) {
	sasl := &s.Net.SASL
	sasl.Enable = true
	sasl.Version = sarama.SASLHandshakeV1
	sasl.Mechanism = l.mechanism
	sasl.User = l.user
	sasl.Password = l.password
	sasl.TokenProvider = l.tokens
	hash := scram.SHA256
	if l.mechanism == sarama.SASLTypeSCRAMSHA512 {
		hash = scram.SHA512
	}
	sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: hash} }
}

// scramClient is one SCRAM exchange in the shape sarama asks for.
type scramClient struct {
	*scram.ClientConversation
	hash scram.HashGeneratorFcn
}

// Begin skips SASLprep, as Kafka does.
func (c *scramClient) Begin(user, password, authzID string) error {
	client, err := c.hash.NewClientUnprepped(user, password, authzID)
	if err != nil {
		return fmt.Errorf("start SCRAM: %w", err)
	}
	c.ClientConversation = client.NewConversation()
	return nil
}
