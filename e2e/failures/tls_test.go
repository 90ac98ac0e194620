//go:build unix

package failures

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// certify returns a self-signed certificate for an address, and a file that trusts it.
func certify(t *testing.T, address net.IP) (tls.Certificate, string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{address}, IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "root.pem")
	require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, path
}

// tlsFront stands before Postgres and speaks TLS for it, or with no certificate
// declines to. It counts the clients that log in without TLS, and turns them away.
func tlsFront(t *testing.T, server string, certificates ...tls.Certificate) (address string, plain *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	plain = new(atomic.Int32)
	serve := func(client net.Conn) {
		defer client.Close()
		const sslRequest = "\x00\x00\x00\x08\x04\xd2\x16\x2f"
		greeting := make([]byte, len(sslRequest))
		for {
			if _, err := io.ReadFull(client, greeting); err != nil {
				return
			} else if string(greeting) != sslRequest {
				plain.Add(1)
				return
			} else if len(certificates) > 0 {
				break
			}
			_, _ = client.Write([]byte("N"))
		}
		_, _ = client.Write([]byte("S"))
		secured := tls.Server(client, &tls.Config{Certificates: certificates})
		backend, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		go func() {
			defer backend.Close()
			_, _ = io.Copy(backend, secured)
		}()
		_, _ = io.Copy(secured, backend)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	return listener.Addr().String(), plain
}

func TestSSLMode(t *testing.T) {
	f := setUp(t, copying, 1)
	f.send(0, at("00:10"))
	right, root := certify(t, net.IPv4(127, 0, 0, 1))
	misnamed, otherRoot := certify(t, net.IPv4(127, 0, 0, 2))
	for _, c := range []struct {
		presents     []tls.Certificate
		query, fault string
	}{
		{[]tls.Certificate{right}, "", ""},
		{[]tls.Certificate{right}, "sslmode=require", ""},
		{[]tls.Certificate{right}, "sslmode=verify-full&sslrootcert=" + root, ""},
		{[]tls.Certificate{misnamed}, "sslmode=verify-ca&sslrootcert=" + otherRoot, ""},
		{[]tls.Certificate{misnamed}, "sslmode=verify-full&sslrootcert=" + otherRoot, "not 127.0.0.1"},
		{[]tls.Certificate{right}, "sslmode=verify-ca&sslrootcert=" + otherRoot, "unknown authority"},
		{nil, "sslmode=require", "refused TLS"},
	} {
		address, err := url.Parse(f.URL)
		require.NoError(t, err)
		front, plain := tlsFront(t, address.Host, c.presents...)
		address.Host, address.RawQuery = front, c.query
		if job := f.With("PGWEIR_POSTGRES=" + address.String()); c.fault == "" {
			job.RunToEnd()
		} else {
			waiting := job.Start()
			waiting.AwaitLog(c.fault)
			waiting.Kill()
		}
		require.Zero(t, plain.Load(), c.query)
	}
	f.Expect(copies, "a|1")
}
