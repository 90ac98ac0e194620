package kafkaconf

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
)

// tlsSettings is TLS as the properties describe it, before any file is read.
type tlsSettings struct {
	minVersion, maxVersion uint16
	checkHost              bool
	trust, identity        *store // nil for the system's roots, and for no client certificate
}

func parseTLS(p properties) (*tlsSettings, error) {
	algorithm, err := p.choice("ssl.endpoint.identification.algorithm", "https", "")
	if err != nil {
		return nil, err
	}
	t := &tlsSettings{minVersion: tls.VersionTLS12, maxVersion: tls.VersionTLS13, checkHost: algorithm != ""}
	protocol, err := p.choice("ssl.protocol", "TLSv1.3", "TLSv1.2", "TLS")
	if err != nil {
		return nil, err
	}
	if enabled := p.list("ssl.enabled.protocols"); len(enabled) > 0 {
		if !slices.Contains(enabled, "TLSv1.2") {
			t.minVersion = tls.VersionTLS13
		}
		if !slices.Contains(enabled, "TLSv1.3") {
			t.maxVersion = tls.VersionTLS12
		}
	}
	if protocol == "TLSv1.2" {
		t.maxVersion = tls.VersionTLS12
	}
	if t.minVersion > t.maxVersion {
		return nil, refuse("ssl.enabled.protocols", "must include TLSv1.2 or TLSv1.3, and agree with 'properties.ssl.protocol'")
	}
	t.trust, err = parseStore(p, "ssl.truststore", "certificates")
	if err != nil {
		return nil, err
	}
	t.identity, err = parseStore(p, "ssl.keystore", "key", "certificate.chain")
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *tlsSettings) load() (*tls.Config, error) {
	config := &tls.Config{MinVersion: t.minVersion, MaxVersion: t.maxVersion}
	var err error
	if t.trust != nil {
		config.RootCAs, err = t.trust.roots()
		if err != nil {
			return nil, err
		}
	}
	if t.identity != nil {
		certificate, err := t.identity.certificate()
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if !t.checkHost {
		// Go checks the name and the chain together or not at all, so the chain is checked here.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			return verifyChain(state.PeerCertificates, config.RootCAs)
		}
	}
	return config, nil
}

func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	if _, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: poolOf(chain[1:])}); err != nil {
		return fmt.Errorf("check the chain: %w", &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err})
	}
	return nil
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}
