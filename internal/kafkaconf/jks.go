package kafkaconf

import (
	"bytes"
	"crypto"
	"crypto/sha1" //nolint:gosec // the format prescribes it
	"crypto/subtle"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"

	"github.com/twmb/franz-go/pkg/kbin"
)

// JKS is read here because keystore-go (v4.6) falls short of Java in three ways:
//   - It can't open a store without its password, as is usual for a trust store.
//   - It widens each byte of a password where Java takes UTF-16, so only ASCII works.
//   - It keeps the entries in a map, so a key store's first key can't be told.

// jksMagic opens a Java key store of version 2, the only one since Java 1.2.
var jksMagic = []byte{0xfe, 0xed, 0xfe, 0xed, 0, 0, 0, 2}

const (
	jksKeyEntry = 1
	jksSalt     = "Mighty Aphrodite" // part of the format's integrity digest
)

var errDamagedJKS = errors.New("the JKS file is damaged")

// decodeJKS returns a key store's first key with its chain, or the first
// certificate of each entry of a trust store.
func (s *store) decodeJKS(data []byte) (contents, error) {
	var held contents
	if len(data) < len(jksMagic)+sha1.Size {
		return held, errDamagedJKS
	}
	body := data[:len(data)-sha1.Size]
	digest := data[len(data)-sha1.Size:]
	// As in Java, a store opened without a password isn't checked.
	if s.password != "" && !bytes.Equal(digest, jksDigest(s.password, []byte(jksSalt), body)) {
		return held, errPassword
	}
	in := kbin.Reader{Src: body[len(jksMagic):]}
	for entries := in.Int32(); entries > 0; entries-- {
		sealedKey, chain, err := readJKSEntry(&in)
		switch {
		case err != nil:
			return held, err
		case s.trust:
			held.certificates = append(held.certificates, chain[0])
		case sealedKey != nil:
			key, err := unsealJKSKey(sealedKey, s.keyPassword)
			return contents{key, chain}, err
		}
	}
	if !s.trust {
		return held, errors.New("it holds no private key")
	}
	return held, nil
}

func readJKSEntry(in *kbin.Reader) (sealedKey []byte, chain []*x509.Certificate, err error) {
	kind := in.Int32()
	in.Span(int(in.Uint16()) + 8) // alias and date
	count := int32(1)
	if kind == jksKeyEntry {
		sealedKey = in.Bytes()
		count = in.Int32()
	}
	for range count {
		in.Span(int(in.Uint16())) // "X.509"
		certificate, err := x509.ParseCertificate(in.Bytes())
		if err != nil {
			return nil, nil, fmt.Errorf("%w: %w", errDamagedJKS, err)
		}
		chain = append(chain, certificate)
	}
	if len(chain) == 0 {
		return nil, nil, errDamagedJKS
	}
	return sealedKey, chain, nil
}

// unsealJKSKey undoes Sun's key protection: a salt, the key XORed with a chain
// of digests that starts from the salt, and a digest of the plain key.
func unsealJKSKey(der []byte, password string) (crypto.PrivateKey, error) {
	var sealed struct {
		Algorithm pkix.AlgorithmIdentifier
		Data      []byte
	}
	if _, err := asn1.Unmarshal(der, &sealed); err != nil || len(sealed.Data) < 2*sha1.Size {
		return nil, errDamagedJKS
	}
	end := len(sealed.Data) - sha1.Size
	pad := sealed.Data[:sha1.Size]
	key := sealed.Data[sha1.Size:end]
	check := sealed.Data[end:]
	for part := range slices.Chunk(key, sha1.Size) {
		pad = jksDigest(password, pad)
		subtle.XORBytes(part, part, pad)
	}
	if !bytes.Equal(check, jksDigest(password, key)) {
		return nil, fmt.Errorf("its key ('properties.ssl.key.password'): %w", errPassword)
	}
	return x509.ParsePKCS8PrivateKey(key)
}

func jksDigest(password string, parts ...[]byte) []byte {
	var text []byte
	for _, unit := range utf16.Encode([]rune(password)) {
		text = binary.BigEndian.AppendUint16(text, unit)
	}
	sum := sha1.Sum(append(text, slices.Concat(parts...)...)) //nolint:gosec // the format prescribes it
	return sum[:]
}
