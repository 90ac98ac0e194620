package harness

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

// KafkaProxy starts a proxy to a cluster of one plaintext broker. A client that is
// given the proxy's address stays with it, since the broker's replies are changed to
// advertise the proxy. So one process can be cut off from Kafka, and the others not.
func KafkaProxy(t testing.TB, broker string) *testenv.Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	proxy := testenv.NewProxy(t, listener.Addr().String())

	host, _, err := net.SplitHostPort(broker)
	require.NoError(t, err)
	advertised := func(address string) []byte {
		_, port, _ := net.SplitHostPort(address)
		number, err := strconv.ParseUint(port, 10, 16)
		require.NoError(t, err)
		return binary.BigEndian.AppendUint32([]byte(host), uint32(number))
	}
	direct, proxied := advertised(broker), advertised(proxy.Addr())
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go readdress(client, broker, direct, proxied)
		}
	}()
	return proxy
}

// readdress serves one client until either side hangs up.
func readdress(client net.Conn, broker string, direct, proxied []byte) {
	defer client.Close()
	server, err := net.Dial("tcp", broker)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	for {
		var reply bytes.Buffer
		if _, err := io.CopyN(&reply, server, 4); err != nil {
			return
		}
		if _, err := io.CopyN(&reply, server, int64(binary.BigEndian.Uint32(reply.Bytes()))); err != nil {
			return
		}
		if _, err := client.Write(bytes.ReplaceAll(reply.Bytes(), direct, proxied)); err != nil {
			return
		}
	}
}
