package registry

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"pgweir/internal/kafkaconf"
	"pgweir/internal/suggest"
)

// PropertyError is a fault in one property. It never repeats the value.
type PropertyError struct {
	Key, Problem string
}

func (e *PropertyError) Error() string { return fmt.Sprintf("'%s' %s", e.Key, e.Problem) }

// The properties of Confluent's client, beside ssl.*, that are understood or harmless.
var known = strings.Fields(`
	url basic.auth.credentials.source basic.auth.user.info bearer.auth.credentials.source bearer.auth.token
	bearer.auth.logical.cluster bearer.auth.identity.pool.id
	http.connect.timeout.ms http.read.timeout.ms max.retries retries.wait.ms retries.max.wait.ms max.schemas.per.subject`)

// New checks the properties, named as for Confluent's client but without the
// prefix "schema.registry.". It opens no file and no connection. Its error is
// a *PropertyError.
func New(properties map[string]string) (*Client, error) {
	cache, _ := lru.New[question, answer](maxCached) // it fails only for a size below one
	c := &Client{headers: map[string]string{}, cache: cache, turn: make(chan struct{}, 1)}
	ssl := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if strings.HasPrefix(key, "ssl.") {
			ssl[key] = properties[key]
		} else if !slices.Contains(known, key) {
			return nil, &PropertyError{key, "is not a schema registry property that pgweir supports" + suggest.Hint(key, known)}
		}
	}
	login, err := c.parseURLs(properties["url"])
	if err != nil {
		return nil, err
	}
	if err := c.parseLogin(properties, login); err != nil {
		return nil, err
	}
	if err := c.parseTLS(ssl); err != nil {
		return nil, err
	}
	return c, nil
}

// parseURLs returns the login that the addresses hold, if any.
func (c *Client) parseURLs(list string) (login string, err error) {
	for address := range strings.SplitSeq(list, ",") {
		u, err := url.Parse(strings.TrimSpace(address))
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return "", &PropertyError{"url", "must be the schema registry's address, such as 'http://localhost:8081'"}
		}
		if u.User != nil {
			password, _ := u.User.Password()
			login = u.User.Username() + ":" + password
		}
		c.urls = append(c.urls, u.Scheme+"://"+u.Host+strings.TrimRight(u.EscapedPath(), "/"))
	}
	return login, nil
}

func (c *Client) parseLogin(p map[string]string, inURL string) error {
	const basicSource, bearerSource = "basic.auth.credentials.source", "bearer.auth.credentials.source"
	login := p["basic.auth.user.info"]
	token := p["bearer.auth.token"]
	switch source := strings.ToUpper(p[basicSource]); {
	case source == "USER_INFO" && login == "":
		return &PropertyError{"basic.auth.user.info", "is required with the credentials source USER_INFO"}
	case source == "URL" || login == "":
		login = inURL
	}
	switch {
	case !slices.Contains([]string{"", "USER_INFO", "URL"}, strings.ToUpper(p[basicSource])):
		return &PropertyError{basicSource, "must be 'USER_INFO' or 'URL'"}
	case !slices.Contains([]string{"", "STATIC_TOKEN"}, strings.ToUpper(p[bearerSource])):
		return &PropertyError{bearerSource, "must be 'STATIC_TOKEN'"}
	case p[bearerSource] != "" && token == "":
		return &PropertyError{"bearer.auth.token", "is required with the credentials source STATIC_TOKEN"}
	case login != "" && token != "":
		return &PropertyError{"bearer.auth.token", "can't be used together with a basic login"}
	case login != "" && !strings.Contains(login, ":"):
		return &PropertyError{"basic.auth.user.info", "must be 'user:password'"}
	case login != "":
		c.headers["Authorization"] = "Basic " + base64.StdEncoding.EncodeToString([]byte(login))
	case token != "":
		c.headers["Authorization"] = "Bearer " + strings.TrimSpace(token)
	}
	for key, header := range map[string]string{
		"bearer.auth.logical.cluster": "target-sr-cluster", "bearer.auth.identity.pool.id": "Confluent-Identity-Pool-Id",
	} {
		if p[key] != "" {
			c.headers[header] = p[key]
		}
	}
	return nil
}

// parseTLS leaves the ssl.* properties to kafkaconf: Confluent's client takes Kafka's.
func (c *Client) parseTLS(ssl map[string]string) error {
	if len(ssl) == 0 {
		return nil
	}
	if slices.ContainsFunc(c.urls, func(u string) bool { return !strings.HasPrefix(u, "https:") }) {
		return &PropertyError{"url", "must begin with https:// when ssl options are set, or data would travel unencrypted"}
	}
	ssl["security.protocol"] = "SSL"
	ssl["bootstrap.servers"] = "unused:1"
	var err error
	c.tls, err = kafkaconf.Parse(ssl)
	if bad, ok := errors.AsType[*kafkaconf.PropertyError](err); ok {
		return &PropertyError{bad.Key, strings.ReplaceAll(bad.Problem, "'properties.", "'")}
	}
	return err
}
