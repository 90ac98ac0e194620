package kafkain

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"maps"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
)

// identity is a self-signed certificate for an address.
type identity struct {
	tls.Certificate
	certificatePEM, keyPEM string
}

func newIdentity(t *testing.T, address string) identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "test"}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.ParseIP(address)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	return identity{
		tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key},
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
	}
}

func TestSecurityModes(t *testing.T) {
	t.Parallel()
	type settings = map[string]string
	server, misnamed, user := newIdentity(t, "127.0.0.1"), newIdentity(t, "127.0.0.2"), newIdentity(t, "127.0.0.1")
	users := x509.NewCertPool()
	users.AppendCertsFromPEM([]byte(user.certificatePEM))
	serve := func(id identity, auth tls.ClientAuthType) []kfake.Opt {
		return []kfake.Opt{kfake.TLS(&tls.Config{Certificates: []tls.Certificate{id.Certificate}, ClientAuth: auth, ClientCAs: users})}
	}
	account := func(mechanism string) []kfake.Opt {
		return []kfake.Opt{kfake.EnableSASL(), kfake.Superuser(mechanism, "job", "s3cret")}
	}
	trust := func(id identity, more ...settings) settings {
		all := settings{"security.protocol": "SSL", "ssl.truststore.certificates": id.certificatePEM}
		for _, m := range more {
			maps.Copy(all, m)
		}
		return all
	}
	login := func(protocol, mechanism, password string) settings {
		return settings{"security.protocol": protocol, "sasl.mechanism": mechanism,
			"sasl.jaas.config": `org.apache.kafka.common.security.scram.ScramLoginModule required username="job" password="` + password + `";`}
	}
	anyHost := settings{"ssl.endpoint.identification.algorithm": ""}

	for name, c := range map[string]struct {
		broker  []kfake.Opt
		client  settings
		refusal string
	}{
		"TLS":                       {serve(server, tls.NoClientCert), trust(server), ""},
		"TLS, untrusted":            {serve(server, tls.NoClientCert), trust(user), "cannot be trusted"},
		"TLS, other host":           {serve(misnamed, tls.NoClientCert), trust(misnamed), "cannot be trusted"},
		"TLS, any host":             {serve(misnamed, tls.NoClientCert), trust(misnamed, anyHost), ""},
		"TLS, any host, untrusted":  {serve(misnamed, tls.NoClientCert), trust(user, anyHost), "cannot be trusted"},
		"mutual TLS":                {serve(server, tls.RequireAndVerifyClientCert), trust(server, settings{"ssl.keystore.key": user.keyPEM, "ssl.keystore.certificate.chain": user.certificatePEM}), ""},
		"mutual TLS, anonymous":     {serve(server, tls.RequireAndVerifyClientCert), trust(server), "check the client certificate"},
		"PLAIN":                     {account("PLAIN"), login("SASL_PLAINTEXT", "PLAIN", "s3cret"), ""},
		"PLAIN, wrong password":     {account("PLAIN"), login("SASL_PLAINTEXT", "PLAIN", "s3cret!"), "refused the login"},
		"SCRAM-256":                 {account("SCRAM-SHA-256"), login("SASL_PLAINTEXT", "SCRAM-SHA-256", "s3cret"), ""},
		"SCRAM-256, wrong password": {account("SCRAM-SHA-256"), login("SASL_PLAINTEXT", "SCRAM-SHA-256", "s3cret!"), "refused the login"},
		"SCRAM-512 over TLS":        {append(account("SCRAM-SHA-512"), serve(server, tls.NoClientCert)...), trust(server, login("SASL_SSL", "SCRAM-SHA-512", "s3cret")), ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := open(t, fake(t, 1, c.broker...).ListenAddrs(), "t", c.client)
			if c.refusal == "" {
				r.start(t, r.beginning(t)).await(t, 0, drainedAt(0))
				return
			}
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			_, err := r.Extents(ctx)
			require.ErrorContains(t, err, c.refusal)
			require.NotContains(t, err.Error(), "s3cret")
			require.Zero(t, r.log.count("s3cret"))
		})
	}
}
