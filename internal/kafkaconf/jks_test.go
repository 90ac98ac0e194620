package kafkaconf

import (
	"crypto/x509"
	"testing"

	"github.com/stretchr/testify/require"
)

// Java's keytool wrote the store, with two throwaway keys: zulu, and after it alpha.
func TestFirstKeyOfAJKSWhosePasswordIsNotASCII(t *testing.T) {
	config, err := load(withSSL("ssl.keystore.location", "testdata/two_keys.jks", "ssl.keystore.password", "pässwörd€"))
	require.NoError(t, err)
	certificate, err := x509.ParseCertificate(config.Net.TLS.Config.Certificates[0].Certificate[0])
	require.NoError(t, err)
	require.Equal(t, "zulu", certificate.Subject.CommonName)
}
