package kafkaconf

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"
)

const jaasKey = "sasl.jaas.config"

// login is a SASL user name and password.
type login struct {
	mechanism      sarama.SASLMechanism
	user, password string
}

// A JAAS entry is a class, a flag, and options whose values may be quoted either way.
var (
	jaasHead    = regexp.MustCompile(`^\s*([\w.$]+)\s+(?i:required|requisite|sufficient|optional)\b`)
	jaasOption  = regexp.MustCompile(`^\s*([\w.$-]+)\s*=\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s"';]+)`)
	jaasEscape  = regexp.MustCompile(`\\.`)
	jaasControl = map[string]string{`\a`: "\a", `\b`: "\b", `\f`: "\f", `\n`: "\n", `\r`: "\r", `\t`: "\t", `\v`: "\v"}
)

func parseLogin(p properties) (*login, error) {
	if _, set := p["sasl.mechanism"]; !set {
		return nil, refuse("sasl.mechanism", "is required with SASL: 'PLAIN', 'SCRAM-SHA-256' or 'SCRAM-SHA-512'")
	}
	mechanism, err := p.choice("sasl.mechanism", sarama.SASLTypePlaintext, sarama.SASLTypeSCRAMSHA256, sarama.SASLTypeSCRAMSHA512)
	if err != nil {
		return nil, err
	}
	module := "org.apache.kafka.common.security.scram.ScramLoginModule"
	if mechanism == sarama.SASLTypePlaintext {
		module = "org.apache.kafka.common.security.plain.PlainLoginModule"
	}
	// No part of the entry is quoted back: a stray quote can put the password anywhere in it.
	malformed := refuse(jaasKey, `must have the form: %s required username="..." password="...";`, module)

	head := jaasHead.FindStringSubmatch(p[jaasKey])
	if head == nil {
		return nil, malformed
	}
	// Shading puts a prefix before the class name. Either module only holds the two
	// strings, so Java clients work with the other mechanism's module as well.
	if !strings.HasSuffix(head[1], ".PlainLoginModule") && !strings.HasSuffix(head[1], ".ScramLoginModule") {
		return nil, refuse(jaasKey, "names a login module that pgweir does not support; with %s, use %s", mechanism, module)
	}
	l := &login{mechanism: sarama.SASLMechanism(mechanism)}
	rest := p[jaasKey][len(head[0]):]
	for option := jaasOption.FindStringSubmatch(rest); option != nil; option = jaasOption.FindStringSubmatch(rest) {
		rest = rest[len(option[0]):]
		switch option[1] {
		case "username":
			l.user = unquote(option[2])
		case "password":
			l.password = unquote(option[2])
		case "serviceName": // only Kerberos reads it
		default:
			return nil, refuse(jaasKey, "has an option other than username and password, which pgweir does not support")
		}
	}
	rest = strings.TrimSpace(rest)
	if rest != ";" && rest != "" || l.user == "" || l.password == "" {
		return nil, malformed
	}
	return l, nil
}

func unquote(value string) string {
	if value[0] != '"' && value[0] != '\'' {
		return value
	}
	return jaasEscape.ReplaceAllStringFunc(value[1:len(value)-1], func(escape string) string {
		if control, found := jaasControl[escape]; found {
			return control
		}
		return escape[1:]
	})
}

func (l *login) apply(s *sarama.Config) {
	sasl := &s.Net.SASL
	sasl.Enable = true
	sasl.Version = sarama.SASLHandshakeV1
	sasl.Mechanism = l.mechanism
	sasl.User = l.user
	sasl.Password = l.password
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
