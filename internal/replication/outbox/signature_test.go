package outbox

import (
	"crypto/hmac"
	"crypto/sha256"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSignatureHoldsInOnePlaceOnly(t *testing.T) {
	secret := Secret("secret")
	signedAt := []byte{0, 0, 0, 0, 0, 0, 0, 100}
	mac := hmac.New(sha256.New, secret)
	mac.Write(slices.Concat(signedAt, []byte{0, 0, 0, 7}, Digest("prefix", []byte("records"))))
	signed := Logged{Prefix: "prefix", Content: slices.Concat(signedAt, mac.Sum(nil), []byte("records")), Xid: 7, Position: 200}

	content, genuine := secret.Open(signed)
	require.True(t, genuine)
	require.Equal(t, "records", string(content))

	for name, change := range map[string]func(*Logged){
		"another topic":            func(m *Logged) { m.Prefix = "other" },
		"another transaction":      func(m *Logged) { m.Xid++ },
		"the same id, a lap later": func(m *Logged) { m.Position += 16 << 30 },
		"more content":             func(m *Logged) { m.Content = slices.Concat(m.Content, []byte("x")) },
		"half a header":            func(m *Logged) { m.Content = m.Content[:headerSize/2] },
	} {
		message := signed
		change(&message)
		_, genuine := secret.Open(message)
		require.False(t, genuine, name)
	}
}
