package kafkaconf

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
)

const plainModule = "org.apache.kafka.common.security.plain.PlainLoginModule required "

// with returns a broker address and more properties, given as keys and values in turn.
func with(pairs ...string) map[string]string {
	p := map[string]string{"bootstrap.servers": "kafka:9092"}
	for i := 0; i < len(pairs); i += 2 {
		p[pairs[i]] = pairs[i+1]
	}
	return p
}

func withSSL(pairs ...string) map[string]string {
	return with(append(pairs, "security.protocol", "SSL")...)
}

func withJAAS(entry string) map[string]string {
	return with("security.protocol", "sasl_ssl", "sasl.mechanism", "PLAIN", "sasl.jaas.config", entry)
}

func load(p map[string]string) (*sarama.Config, error) {
	config, err := Parse(p)
	if err != nil {
		return nil, err
	}
	return config.Sarama()
}

func TestDefaults(t *testing.T) {
	config, err := Parse(with("bootstrap.servers", " a:1, PLAINTEXT://b:2,[::1]:3,", "max.poll.records", "5", "group.id", "g"))
	require.NoError(t, err)
	require.Equal(t, &Config{Brokers: []string{"a:1", "b:2", "[::1]:3"}, ClientID: "pgweir", ReadCommitted: true, SessionTimeout: 8 * time.Second}, config)
	s, err := config.Sarama()
	require.NoError(t, err)
	require.NoError(t, s.Validate())
	require.False(t, s.Metadata.AllowAutoTopicCreation)
}

func TestLogins(t *testing.T) {
	for entry, password := range map[string]string{
		plainModule + `username="u" password="a; b='c'";`:                              `a; b='c'`,
		plainModule + "\n\tpassword = 'p\\'\\\\'\n\tusername=u ;\n":                    `p'\`,
		"org.apache.flink.kafka.shaded." + plainModule + `username="u" password="\"p"`: `"p`,
	} {
		s, err := load(withJAAS(entry))
		require.NoError(t, err, entry)
		require.Equal(t, []string{"u", password}, []string{s.Net.SASL.User, s.Net.SASL.Password})
		require.True(t, s.Net.SASL.Enable && s.Net.TLS.Enable)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		properties   map[string]string
		key, problem string
	}{
		{nil, "bootstrap.servers", "is required"},
		{with("bootstrap.servers", "kafka"), "bootstrap.servers", "host:port"},
		{with("bootstrap.servers", "u:hunter2@kafka:1"), "bootstrap.servers", "host:port"},
		{with("bootstrap.servers", "SASL_SSL://kafka:1"), "bootstrap.servers", "SSL listener"},
		{with("max.pol.records", "1"), "max.pol.records", "did you mean 'properties.max.poll.records'"},
		{with("isolation.level", "committed"), "isolation.level", "read_committed"},
		{with("session.timeout.ms", "8s"), "session.timeout.ms", "milliseconds"},
		{with("security.protocol", "TLS"), "security.protocol", "SASL_SSL"},
		{withSSL("ssl.cipher.suites", "x"), "ssl.cipher.suites", "security option"},
		{with("ssl.truststore.location", "x"), "ssl.truststore.location", "unencrypted"},
		{with("sasl.jaas.config", "hunter2"), "sasl.jaas.config", "no login"},
		{with("security.protocol", "SASL_SSL"), "sasl.mechanism", "is required"},
		{with("security.protocol", "SASL_SSL", "sasl.mechanism", "GSSAPI"), "sasl.mechanism", "SCRAM-SHA-512"},
		{withJAAS(plainModule + `username="u" password="hunter2;`), "sasl.jaas.config", "must have the form"},
		{withJAAS(plainModule + `username="u" password="a"hunter2="b";`), "sasl.jaas.config", "option other than"},
		{withJAAS(`com.sun.security.auth.module.Krb5LoginModule required;`), "sasl.jaas.config", "login module"},
		{withSSL("ssl.enabled.protocols", "TLSv1.1"), "ssl.enabled.protocols", "TLSv1.2"},
		{withSSL("ssl.keystore.key", "hunter2"), "ssl.keystore.key", "PEM text"},
		{withSSL("ssl.keystore.key", "-----BEGIN A-----hunter2-----END A-----"), "ssl.keystore.certificate.chain", "is missing"},
		{withSSL("ssl.truststore.password", "hunter2"), "ssl.truststore.location", "is missing"},
		{withSSL("ssl.truststore.location", "testdata/absent"), "ssl.truststore.location", "cannot be read"},
		{withSSL("ssl.truststore.location", "config.go"), "ssl.truststore.location", "not PEM, JKS or a PKCS12"},
		{withSSL("ssl.truststore.location", "testdata/truststore.jks", "ssl.truststore.password", "hunter2"), "ssl.truststore.location", "password is wrong"},
		{withSSL("ssl.truststore.location", "testdata/truststore.p12", "ssl.truststore.password", "hunter2"), "ssl.truststore.location", "password is wrong"},
		{withSSL("ssl.keystore.location", "testdata/keystore.jks", "ssl.key.password", "hunter2"), "ssl.keystore.location", "ssl.key.password"},
		{withSSL("ssl.keystore.location", "testdata/keystore.pem"), "ssl.keystore.location", "password is wrong"},
		{withSSL("ssl.keystore.location", "testdata/truststore.jks"), "ssl.keystore.location", "no private key"},
	} {
		_, err := load(c.properties)
		refusal, is := errors.AsType[*PropertyError](err)
		require.True(t, is, "%v gave %v", c.properties, err)
		require.Equal(t, c.key, refusal.Key)
		require.Contains(t, refusal.Problem, c.problem)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

// The stores hold one throwaway key and its self-signed certificate. Java's
// keytool wrote them, and OpenSSL the PEM file.
func TestStores(t *testing.T) {
	text, err := os.ReadFile("testdata/keystore.pem")
	require.NoError(t, err)
	oneLine, indented := strings.ReplaceAll(string(text), "\n", `\n`), strings.ReplaceAll(string(text), "\n", "\r\n    ")
	for _, pairs := range [][]string{
		{"ssl.truststore.location", "testdata/truststore.jks", "ssl.keystore.location", "testdata/keystore.jks", "ssl.keystore.password", "storepass"},
		{"ssl.truststore.location", "testdata/truststore.p12", "ssl.truststore.password", "storepass", "ssl.keystore.location", "testdata/keystore.p12", "ssl.keystore.password", "storepass"},
		{"ssl.truststore.location", "testdata/keystore.pem", "ssl.keystore.location", "testdata/keystore.pem", "ssl.keystore.type", "PEM"},
		{"ssl.truststore.certificates", oneLine, "ssl.keystore.key", indented, "ssl.keystore.certificate.chain", indented},
	} {
		s, err := load(withSSL(append(pairs, "ssl.key.password", "keypass")...))
		require.NoError(t, err, pairs[1])
		held, err := (&store{path: "testdata/keystore.pem", trust: true}).open()
		require.NoError(t, err)
		require.True(t, s.Net.TLS.Config.RootCAs.Equal(poolOf(held.certificates)))
		require.Equal(t, held.certificates[0].Raw, s.Net.TLS.Config.Certificates[0].Certificate[0])
	}
}

func TestTruncatedJKS(t *testing.T) {
	whole, err := os.ReadFile("testdata/keystore.jks")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "cut.jks")
	for length := range len(whole) {
		require.NoError(t, os.WriteFile(path, whole[:length], 0o600))
		_, err := load(withSSL("ssl.keystore.location", path, "ssl.key.password", "keypass"))
		require.Error(t, err, length)
	}
}

func TestSecrets(t *testing.T) {
	for _, key := range []string{"sasl.jaas.config", "properties.ssl.keystore.key", "ssl.key.password", "ssl.truststore.password"} {
		require.True(t, Secret(key), key)
	}
	for _, key := range []string{"bootstrap.servers", "ssl.keystore.location", "key.deserializer"} {
		require.False(t, Secret(key), key)
	}
	config, err := Parse(withJAAS(plainModule + `username="u" password="hunter2";`))
	require.NoError(t, err)
	require.NotContains(t, fmt.Sprintf("%v %+v %#v", config, *config, config), "hunter2")
}
