package testenv

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// TokenKafka starts a broker on loopback that takes an OAUTHBEARER login if accept does, and
// returns its address. The login's fields are "auth", which is "Bearer " and the token, and the extensions.
func TokenKafka(t testing.TB, accept func(login map[string]string) bool) string {
	t.Helper()
	broker, err := kfake.NewCluster(kfake.NumBrokers(1))
	require.NoError(t, err)
	t.Cleanup(broker.Close)
	broker.ControlKey(kmsg.SASLHandshake.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		response := request.ResponseKind().(*kmsg.SASLHandshakeResponse)
		response.SupportedMechanisms = []string{"OAUTHBEARER"}
		if request.(*kmsg.SASLHandshakeRequest).Mechanism != "OAUTHBEARER" {
			response.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		}
		return response, nil, true
	})
	broker.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		login := map[string]string{}
		for pair := range strings.SplitSeq(string(request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes), "\x01") {
			name, text, _ := strings.Cut(pair, "=")
			login[name] = text
		}
		response := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		if !accept(login) {
			response.ErrorCode = kerr.SaslAuthenticationFailed.Code
		}
		return response, nil, true
	})
	return broker.ListenAddrs()[0]
}
