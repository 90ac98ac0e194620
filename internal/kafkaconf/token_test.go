package kafkaconf_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/format/datafile"
	"pgweir/internal/kafkaconf"
	"pgweir/internal/produce"
	"pgweir/internal/testenv"
	"pgweir/kafkain"
)

type options = map[string]string

const (
	endpoint    = "sasl.oauthbearer.token.endpoint.url"
	oauthModule = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required"
	iamModule   = "software.amazon.msk.auth.iam.IAMLoginModule required"
)

func withLogin(broker, mechanism string, further options) options {
	all := options{"bootstrap.servers": broker, "security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": mechanism}
	maps.Copy(all, further)
	return all
}

func parsed(t *testing.T, properties options) *kafkaconf.Config {
	t.Helper()
	config, err := kafkaconf.Parse(properties)
	require.NoError(t, err)
	return config
}

// countMessages returns how many messages the topic "rides" holds.
func countMessages(t *testing.T, config *kafkaconf.Config) (int64, error) {
	t.Helper()
	reader, err := kafkain.Open(config, []string{"rides"}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer reader.Close()
	extents, err := reader.Extents(t.Context())
	if err != nil {
		return 0, err
	}
	return extents[0].End, nil
}

// sendAndCount logs in with both of the Kafka libraries that pgweir uses.
func sendAndCount(t *testing.T, config *kafkaconf.Config) {
	t.Helper()
	producer, err := produce.Open(config, "rides", 1)
	require.NoError(t, err)
	ends := []error{nil, io.EOF}
	require.NoError(t, producer.Send(t.Context(), produce.Feed{}, func() (datafile.Row, error) {
		end := ends[0]
		ends = ends[1:]
		return datafile.Row{Message: []byte("{}")}, end
	}))
	require.NoError(t, producer.Close())
	count, err := countMessages(t, config)
	require.NoError(t, err)
	require.EqualValues(t, 1, count)
}

// serveTokens starts an identity provider whose tokens live for so many seconds.
func serveTokens(t *testing.T, life int) (address string, issued *atomic.Int32) {
	issued = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		id, secret, _ := r.BasicAuth()
		if id != "job" || secret != "hunter2" || r.FormValue("grant_type") != "client_credentials" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":"not %s%s"}`, secret, r.FormValue("client_secret"))
			return
		}
		fmt.Fprintf(w, `{"access_token":"%s-%d","token_type":"Bearer","expires_in":%d}`, r.FormValue("scope"), issued.Add(1), life)
	}))
	t.Cleanup(server.Close)
	return server.URL, issued
}

func TestOAuthLogin(t *testing.T) {
	provider, issued := serveTokens(t, 3600)
	broker := testenv.TokenKafka(t, func(login options) bool {
		return login["auth"] == "Bearer kafka-1" && login["logicalCluster"] == "lkc-1"
	})
	login := func(jaas string) *kafkaconf.Config {
		return parsed(t, withLogin(broker, "OAUTHBEARER", options{
			endpoint: provider, "sasl.jaas.config": oauthModule + jaas,
			"sasl.login.callback.handler.class": "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler",
		}))
	}
	sendAndCount(t, login(` clientId="job" clientSecret="hunter2" scope="kafka" extension_logicalCluster="lkc-1";`))
	require.EqualValues(t, 1, issued.Load(), "all connections share a token")

	_, err := countMessages(t, login(` clientId="job" clientSecret="hunter2" scope="other";`))
	require.ErrorContains(t, err, "refused the token")
	_, err = countMessages(t, login(` clientId="job" clientSecret="hunter3";`))
	require.ErrorContains(t, err, "invalid_client")
	require.NotContains(t, err.Error(), "hunter")
}

func nextToken(t *testing.T, config *kafkaconf.Config) string {
	t.Helper()
	settings, err := config.Sarama()
	require.NoError(t, err)
	token, err := settings.Net.SASL.TokenProvider.Token()
	require.NoError(t, err)
	return token.Token
}

func TestTokensAreRenewed(t *testing.T) {
	provider, _ := serveTokens(t, 30)
	config := parsed(t, withLogin("127.0.0.1:1", "OAUTHBEARER", options{
		endpoint: provider, "sasl.oauthbearer.scope": "kafka",
		"sasl.oauthbearer.client.credentials.client.id": "job", "sasl.oauthbearer.client.credentials.client.secret": "hunter2",
	}))
	require.Equal(t, "kafka-1", nextToken(t, config))
	require.Equal(t, "kafka-2", nextToken(t, config))

	file := filepath.Join(t.TempDir(), "token")
	config = parsed(t, withLogin("127.0.0.1:1", "OAUTHBEARER", options{endpoint: "file:" + file}))
	for _, token := range []string{"first", "second"} {
		require.NoError(t, os.WriteFile(file, []byte(token+"\n"), 0o600))
		require.Equal(t, token, nextToken(t, config))
	}
}

// isolateAWS leaves the AWS library only made-up credentials and a token service on loopback.
func isolateAWS(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "") // which restores it afterwards
			require.NoError(t, os.Unsetenv(name))
		}
	}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLE%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
			<SessionToken>t</SessionToken></Credentials></AssumeRoleResult></AssumeRoleResponse>`, r.FormValue("ExternalId"))
	}))
	t.Cleanup(service.Close)
	profiles := filepath.Join(t.TempDir(), "credentials")
	require.NoError(t, os.WriteFile(profiles, []byte("[rides]\naws_access_key_id = PROFILE\naws_secret_access_key = s\n"), 0o600))
	for name, text := range (options{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_EC2_METADATA_SERVICE_ENDPOINT": service.URL, "AWS_ENDPOINT_URL": service.URL,
		"AWS_ACCESS_KEY_ID": "ENVIRONMENT", "AWS_SECRET_ACCESS_KEY": "s", "AWS_REGION": "eu-north-1",
		"AWS_SHARED_CREDENTIALS_FILE": profiles, "AWS_CONFIG_FILE": os.DevNull,
	}) {
		t.Setenv(name, text)
	}
}

// signer returns the key and the region with which an MSK token was signed.
func signer(token string) string {
	signed, _ := base64.RawURLEncoding.DecodeString(token)
	request, err := url.Parse(string(signed))
	if err != nil || request.Query().Get("Action") != "kafka-cluster:Connect" {
		return ""
	}
	scope := strings.Split(request.Query().Get("X-Amz-Credential"), "/")
	return scope[0] + " " + scope[2]
}

func TestMSKLogin(t *testing.T) {
	isolateAWS(t)
	broker := testenv.TokenKafka(t, func(login options) bool {
		return signer(strings.TrimPrefix(login["auth"], "Bearer ")) == "ENVIRONMENT eu-north-1"
	})
	sendAndCount(t, parsed(t, withLogin(broker, "AWS_MSK_IAM", options{
		"sasl.jaas.config": iamModule + ";", "sasl.client.callback.handler.class": "software.amazon.msk.auth.iam.IAMClientCallbackHandler",
	})))

	for jaas, want := range (options{` awsProfileName="rides";`: "PROFILE", ` awsRoleArn="arn:aws:iam::123456789012:role/r" awsRoleExternalId="42";`: "ROLE42"}) {
		config := parsed(t, withLogin(broker, "OAUTHBEARER", options{
			"sasl.jaas.config": oauthModule + jaas, "sasl.login.callback.handler.class": "software.amazon.msk.auth.iam.IAMOAuthBearerLoginCallbackHandler",
		}))
		require.Equal(t, want+" eu-north-1", signer(nextToken(t, config)))
	}
	// Signing connects to no broker.
	named := parsed(t, withLogin("b-1.rides.c2.kafka.us-east-2.amazonaws.com.invalid:9098", "AWS_MSK_IAM", nil))
	require.Equal(t, "ENVIRONMENT us-east-2", signer(nextToken(t, named)))
}

func TestTokenLoginsAreChecked(t *testing.T) {
	const client = oauthModule + ` clientId="job" clientSecret="hunter2"`
	for want, properties := range map[string]options{
		"is required with OAUTHBEARER": {"sasl.jaas.config": client + ";"},
		"needs a clientId":             {endpoint: "https://login.invalid"},
		"has an option other than":     {endpoint: "https://login.invalid", "sasl.jaas.config": client + ` unsecuredLoginStringClaim_sub="a";`},
		"must have the form":           {endpoint: "https://login.invalid", "sasl.jaas.config": client + `" x`},
		"names a Java class":           {endpoint: "https://login.invalid", "sasl.login.callback.handler.class": "com.example.Mine"},
		"has no effect with AWS IAM":   {endpoint: "https://login.invalid", "sasl.mechanism": "AWS_MSK_IAM"},
		"has no effect with the mech":  {endpoint: "https://login.invalid", "sasl.mechanism": "PLAIN"},
	} {
		_, err := kafkaconf.Parse(withLogin("127.0.0.1:1", "OAUTHBEARER", properties))
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func FuzzJAAS(f *testing.F) {
	f.Add(oauthModule + ` clientId="job" clientSecret='a\'b' ssl.truststore.location=x;`)
	f.Add(iamModule + ` awsRoleArn="r";`)
	f.Fuzz(func(t *testing.T, entry string) {
		for _, mechanism := range []string{"PLAIN", "OAUTHBEARER", "AWS_MSK_IAM"} {
			properties := withLogin("127.0.0.1:1", mechanism, options{"sasl.jaas.config": entry + ` password="hunter2";`})
			if mechanism == "OAUTHBEARER" {
				properties[endpoint] = "https://login.invalid"
			}
			if _, err := kafkaconf.Parse(properties); err != nil {
				require.NotContains(t, err.Error(), "hunter2")
			}
		}
	})
}
