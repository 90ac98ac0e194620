package option

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"pgweir/internal/suggest"
)

// Postgres is the address of a database, with a login.
type Postgres struct {
	URL      string // postgres://
	Database string // host:port/name, to tell databases apart
	Schema   string // the first of currentSchema, as written
}

// libpqNames gives libpq's name for each JDBC parameter that has one.
var libpqNames = map[string]string{
	"sslmode": "sslmode", "sslcert": "sslcert", "sslkey": "sslkey", "sslrootcert": "sslrootcert", "sslpassword": "sslpassword",
	"sslnegotiation": "sslnegotiation", "channelbinding": "channel_binding", "channel_binding": "channel_binding",
	"applicationname": "application_name", "connecttimeout": "connect_timeout", "options": "options",
}

var (
	securityParameter = regexp.MustCompile(`ssl|tls|gss|auth|kerberos|jaas|sspi|spnego|socketfactory|passw|cert|encrypt`)

	// The errors never quote the URL, which can hold a password.
	errNotPostgres = errors.New("must start with jdbc:postgresql:// or postgres://, as pgweir works with Postgres only")
	errMalformed   = errors.New("is not a valid URL; write postgres://user:password@host:5432/database, with special characters percent-encoded")
)

// ParsePostgres reads a JDBC or libpq URL. A login in the URL wins over the
// one given beside it, as in the JDBC driver.
func ParsePostgres(address, user, password string) (Postgres, error) {
	address, jdbc := strings.CutPrefix(strings.TrimSpace(address), "jdbc:")
	scheme, rest, _ := strings.Cut(address, ":")
	if scheme != "postgres" && scheme != "postgresql" {
		return Postgres{}, errNotPostgres
	}
	if jdbc && !strings.HasPrefix(rest, "//") {
		rest = "//localhost/" + strings.TrimPrefix(rest, "/")
	}
	if jdbc {
		rest = strings.ReplaceAll(rest, "#", "%23")
	}
	u, err := url.Parse("postgres:" + rest)
	if err != nil || u.Opaque != "" || u.Fragment != "" || strings.Contains(u.Path, "@") {
		return Postgres{}, errMalformed
	}
	query, err := url.ParseQuery(strings.ReplaceAll(u.RawQuery, ";", "%3B"))
	if err != nil {
		return Postgres{}, errMalformed
	}
	inURL, _ := u.User.Password()
	user = cmp.Or(query.Get("user"), u.User.Username(), user)
	password = cmp.Or(query.Get("password"), inURL, password)
	if password != "" {
		u.User = url.UserPassword(user, password)
	} else if user != "" {
		u.User = url.User(user)
	}
	schema, _, _ := strings.Cut(query.Get("currentSchema"), ",")
	for _, key := range []string{"user", "password", "currentSchema"} {
		query.Del(key)
	}
	if jdbc {
		query, err = fromJDBC(query)
		if err != nil {
			return Postgres{}, err
		}
	}
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	u.ForceQuery = false
	database := DatabaseAddress(u.Hostname(), u.Port(), strings.TrimPrefix(u.Path, "/"))
	return Postgres{URL: u.String(), Database: database, Schema: strings.TrimSpace(schema)}, nil
}

// DatabaseAddress spells a database as Postgres.Database does. The port may be "".
func DatabaseAddress(host, port, name string) string {
	return net.JoinHostPort(CanonicalHost(host), cmp.Or(port, "5432")) + "/" + name
}

// CanonicalHost gives one spelling to the names that plainly mean one host.
func CanonicalHost(host string) string {
	if host == "127.0.0.1" || host == "::1" {
		return "localhost"
	}
	return strings.ToLower(host)
}

// fromJDBC translates parameters, and drops those that only tune the driver.
func fromJDBC(given url.Values) (url.Values, error) {
	query := url.Values{}
	var wantsTLS, unchecked bool
	for _, key := range slices.Sorted(maps.Keys(given)) {
		text := given.Get(key)
		switch name := strings.ToLower(key); {
		case libpqNames[name] != "":
			query.Set(libpqNames[name], text)
		case name == "ssl" && (text == "" || strings.EqualFold(text, "true")):
			wantsTLS = true
		case (name == "ssl" || name == "usessl") && strings.EqualFold(text, "false"):
		case name == "gssencmode" && slices.Contains([]string{"disable", "allow", "prefer"}, text):
		case name == "sslfactory" && text == "org.postgresql.ssl.NonValidatingFactory":
			unchecked = true
		case name == "sslfactory" && (text == "org.postgresql.ssl.DefaultJavaSSLFactory" || text == "org.postgresql.ssl.LibPQFactory"):
		case name == "targetservertype" && (text == "primary" || text == "master"):
			query.Set("target_session_attrs", "read-write")
		case strings.Contains(name, "password"):
			// The name may be a password that has lost its =.
			return nil, errors.New("has a parameter about passwords that pgweir does not support; use password= and sslpassword=")
		case securityParameter.MatchString(name) || suggest.Nearest(name, []string{"sslmode"}) != "":
			return nil, fmt.Errorf("has the security parameter %s with a meaning that pgweir does not support; use sslmode, sslrootcert, sslcert and sslkey", key)
		}
	}
	if wantsTLS && !query.Has("sslmode") {
		query.Set("sslmode", "verify-full")
		if unchecked {
			query.Set("sslmode", "require")
		}
	}
	return query, nil
}
