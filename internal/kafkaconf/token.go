package kafkaconf

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"
	"golang.org/x/oauth2"
)

const (
	// tokenTimeout is less than the time that a client gives a whole login.
	tokenTimeout = 8 * time.Second
	// renewBefore is how long before its expiry a token is replaced.
	renewBefore = time.Minute
)

var (
	// ErrNoToken is in every error about getting the token for a login.
	ErrNoToken = errors.New("no token for the login to Kafka")
	// ErrTokenRefused is also in those that asking again won't cure.
	ErrTokenRefused = errors.New("the credentials were refused")
)

// fetchToken gets a new token.
type fetchToken func(context.Context) (*oauth2.Token, error)

// Token implements oauth2.TokenSource.
func (fetch fetchToken) Token() (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.Background(), tokenTimeout)
	defer cancel()
	return fetch(ctx)
}

// tokenProvider gives all of a cluster's connections one token, until that is about to expire.
type tokenProvider struct {
	source     oauth2.TokenSource
	extensions map[string]string
}

func newTokenLogin(fetch fetchToken, extensions map[string]string) *login {
	source := oauth2.ReuseTokenSourceWithExpiry(nil, fetch, renewBefore)
	return &login{mechanism: sarama.SASLTypeOAuth, tokens: &tokenProvider{source, extensions}}
}

// Token implements sarama.AccessTokenProvider.
func (p *tokenProvider) Token() (*sarama.AccessToken, error) {
	token, err := p.source.Token()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoToken, err)
	}
	return &sarama.AccessToken{Token: token.AccessToken, Extensions: p.extensions}, nil
}
