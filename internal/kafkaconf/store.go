package kafkaconf

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

// store is a key store or a trust store: a file, or PEM text given in place.
type store struct {
	property              string // the one that errors name
	path, text            string
	password, keyPassword string
	trust                 bool
}

// contents is what a store holds. With a key, the certificates are its chain.
type contents struct {
	key          crypto.PrivateKey
	certificates []*x509.Certificate
}

var errPassword = errors.New("the password is wrong or missing")

// parseStore reads the properties under prefix, of which those named by inline
// hold PEM text. It returns nil if they name no store.
func parseStore(p properties, prefix string, inline ...string) (*store, error) {
	// The type is only checked. The content tells the format, as it does for
	// Java, which opens a PKCS12 file that is declared as JKS.
	if _, err := p.choice(prefix+".type", "JKS", "PKCS12", "PEM"); err != nil {
		return nil, err
	}
	s := &store{
		property: prefix + ".location", path: strings.TrimSpace(p[prefix+".location"]),
		password: p[prefix+".password"], keyPassword: cmp.Or(p["ssl.key.password"], p[prefix+".password"]),
		trust: prefix == "ssl.truststore",
	}
	if strings.Contains(s.path, "-----BEGIN") {
		return nil, refuse(s.property, "must be a file name; PEM text goes in 'properties.%s.%s'", prefix, inline[0])
	}
	missing := ""
	for _, name := range inline {
		key := prefix + "." + name
		switch {
		case p[key] == "":
			missing = key
		case s.path != "":
			return nil, refuse(key, "and 'properties.%s.location' exclude each other", prefix)
		case !pemBlock.MatchString(p[key]):
			return nil, refuse(key, "must be PEM text, from -----BEGIN to -----END; a file goes in 'properties.%s.location'", prefix)
		default:
			s.property = prefix + "." + inline[0]
			s.text += p[key]
		}
	}
	switch {
	case s.text != "" && missing != "":
		return nil, refuse(missing, "is missing: a key and its certificate chain go together")
	case s.text != "" || s.path != "":
		return s, nil
	case s.password != "":
		return nil, refuse(s.property, "is missing, although the store's password is set")
	}
	return nil, nil
}

func (s *store) roots() (*x509.CertPool, error) {
	held, err := s.open()
	if err != nil {
		return nil, err
	}
	return poolOf(held.certificates), nil
}

func (s *store) certificate() (tls.Certificate, error) {
	held, err := s.open()
	if err != nil {
		return tls.Certificate{}, err
	}
	signer, found := held.key.(crypto.Signer)
	if !found {
		return tls.Certificate{}, refuse(s.property, "holds no private key")
	}
	public, comparable := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
	if !comparable || !public.Equal(held.certificates[0].PublicKey) {
		return tls.Certificate{}, refuse(s.property, "holds a private key that does not belong to its first certificate")
	}
	result := tls.Certificate{PrivateKey: held.key}
	for _, certificate := range held.certificates {
		result.Certificate = append(result.Certificate, certificate.Raw)
	}
	return result, nil
}

func (s *store) open() (held contents, err error) {
	data := []byte(s.text)
	if s.path != "" {
		data, err = os.ReadFile(s.path)
		if err != nil {
			return held, refuse(s.property, "cannot be read: %v", err)
		}
	}
	switch {
	case bytes.HasPrefix(data, jksMagic):
		held, err = s.decodeJKS(data)
	case pemBlock.Match(data):
		held, err = s.decodePEM(data)
	default:
		held, err = s.decodePKCS12(data)
	}
	if err != nil {
		return held, refuse(s.property, "cannot be opened: %v", err)
	}
	if len(held.certificates) == 0 {
		return held, refuse(s.property, "holds no certificate")
	}
	return held, nil
}

func (s *store) decodePKCS12(data []byte) (contents, error) {
	if s.trust {
		if certificates, err := pkcs12.DecodeTrustStore(data, s.password); err == nil {
			return contents{certificates: certificates}, nil
		}
	}
	key, leaf, chain, err := pkcs12.DecodeChain(data, s.password)
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return contents{}, errPassword
	}
	if err != nil {
		return contents{}, fmt.Errorf("it is not PEM, JKS or a PKCS12 store that Java would read: %w", err)
	}
	return contents{key, append([]*x509.Certificate{leaf}, chain...)}, nil
}

// pemBlock is looser than encoding/pem. Inside a SQL string, PEM text is often
// indented, on one line, or broken by the backslashes of a properties file.
var (
	pemBlock  = regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END [A-Z0-9 ]+-----`)
	pemFiller = regexp.MustCompile(`\\[nr]|[\s\\]`)
)

func (s *store) decodePEM(data []byte) (contents, error) {
	var held contents
	for _, block := range pemBlock.FindAllSubmatch(data, -1) {
		label := string(block[1])
		if label != "CERTIFICATE" && (s.trust || !strings.HasSuffix(label, "PRIVATE KEY")) {
			continue
		}
		if bytes.Contains(block[2], []byte("DEK-Info")) {
			return held, errors.New("the key has OpenSSL's old encryption; convert it with `openssl pkcs8 -topk8`")
		}
		der, err := base64.StdEncoding.AppendDecode(nil, pemFiller.ReplaceAll(block[2], nil))
		if err == nil {
			err = s.addPEM(&held, label, der)
		}
		if err != nil {
			return held, fmt.Errorf("its %s: %w", label, err)
		}
	}
	return held, nil
}

func (s *store) addPEM(held *contents, label string, der []byte) (err error) {
	switch label {
	case "CERTIFICATE":
		var certificate *x509.Certificate
		certificate, err = x509.ParseCertificate(der)
		held.certificates = append(held.certificates, certificate)
	case "RSA PRIVATE KEY":
		held.key, err = x509.ParsePKCS1PrivateKey(der)
	case "EC PRIVATE KEY":
		held.key, err = x509.ParseECPrivateKey(der)
	case "ENCRYPTED PRIVATE KEY":
		if s.keyPassword == "" {
			return errPassword
		}
		held.key, err = pkcs8.ParsePKCS8PrivateKey(der, []byte(s.keyPassword))
	default:
		held.key, err = x509.ParsePKCS8PrivateKey(der)
	}
	return err
}
