package kafkaconf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// The properties of an OAuth login. Kafka 4.1 added the last three, which win over the JAAS options.
const (
	endpointKey     = "sasl.oauthbearer.token.endpoint.url"
	clientIDKey     = "sasl.oauthbearer.client.credentials.client.id"
	clientSecretKey = "sasl.oauthbearer.client.credentials.client.secret"
	scopeKey        = "sasl.oauthbearer.scope"
)

// parseOAuth reads a login whose token comes from an identity provider, for the client's
// credentials, or from a file.
func parseOAuth(p properties) (*login, error) {
	if err := checkHandlers(p, "OAuthBearerLoginCallbackHandler"); err != nil {
		return nil, err
	}
	entry, wellFormed := parseJAAS(p[jaasKey])
	if p[jaasKey] != "" && (!wellFormed || entry.module != "OAuthBearerLoginModule") {
		return nil, refuse(jaasKey, `must have the form: org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required clientId="..." clientSecret="...";`)
	}
	if !entry.hasOnly("clientId", "clientSecret", "scope", "extension_*", "ssl.protocol", "ssl.truststore.*", "ssl.keystore.*", "ssl.key.password") {
		return nil, refuse(jaasKey, "has an option other than clientId, clientSecret, scope, extension_NAME and those of key and trust stores, which pgweir does not support")
	}
	extensions := map[string]string{}
	for option, text := range entry.options {
		if name, isExtension := strings.CutPrefix(option, "extension_"); isExtension {
			extensions[name] = text
		}
	}
	endpoint, err := url.Parse(strings.TrimSpace(p[endpointKey]))
	switch {
	case err == nil && endpoint.Scheme == "file":
		return newTokenLogin(tokenFromFile(cmp.Or(endpoint.Path, endpoint.Opaque)), extensions), nil
	case err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || endpoint.Host == "" || endpoint.User != nil:
		return nil, refuse(endpointKey, "is required with OAUTHBEARER: the identity provider's https:// URL, or file:PATH of a file that holds a token")
	}
	fetch, err := tokenFromProvider(p, entry, endpoint)
	return newTokenLogin(fetch, extensions), err
}

// tokenFromFile reads the file for each login, since another program renews it.
func tokenFromFile(path string) fetchToken {
	return func(context.Context) (*oauth2.Token, error) {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		return &oauth2.Token{AccessToken: strings.TrimSpace(string(content)), Expiry: time.Now()}, nil
	}
}

func tokenFromProvider(p properties, entry jaasEntry, endpoint *url.URL) (fetchToken, error) {
	client := &clientcredentials.Config{
		TokenURL:     endpoint.String(),
		ClientID:     cmp.Or(p[clientIDKey], entry.options["clientId"]),
		ClientSecret: cmp.Or(p[clientSecretKey], entry.options["clientSecret"]),
		Scopes:       strings.Fields(cmp.Or(p[scopeKey], entry.options["scope"])),
	}
	if client.ClientID == "" || client.ClientSecret == "" {
		return nil, refuse(jaasKey, "needs a clientId and a clientSecret to get a token with")
	}
	secure, err := parseTLS(entry.options)
	if err != nil {
		return nil, refuse(jaasKey, "has ssl options for the identity provider that are incomplete, or have an unknown value")
	}
	return func(ctx context.Context) (*oauth2.Token, error) {
		config, err := secure.load()
		if err != nil {
			return nil, err
		}
		transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true}
		// A redirect could take the client's secret to another host.
		stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		token, err := client.Token(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: transport, CheckRedirect: stay}))
		if err != nil {
			return nil, explainTokenFailure(endpoint.Host, err)
		}
		if token.Expiry.IsZero() {
			token.Expiry = time.Now() // with no known life, it is good for this login only
		}
		return token, nil
	}, nil
}

// explainTokenFailure leaves out the reply's body and the request's URL, either of which may hold a secret.
func explainTokenFailure(host string, err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	reply, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return fmt.Errorf("the identity provider at %s: %w", host, err)
	}
	status := reply.Response.StatusCode
	answer := fmt.Sprintf("the identity provider at %s answers %d %s", host, status, http.StatusText(status))
	if status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden {
		return fmt.Errorf("%w: %s (%.40q); check the client's id, secret and scope", ErrTokenRefused, answer, reply.ErrorCode)
	}
	return errors.New(answer)
}
