package kafkaconf

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"golang.org/x/oauth2"
)

// mskMechanism is the Java library's own mechanism. MSK takes the same signature as an
// OAUTHBEARER token on the same port, which is how AWS' Go library sends it.
const mskMechanism = "AWS_MSK_IAM"

const mskOAuthHandler = "IAMOAuthBearerLoginCallbackHandler"

// mskBroker matches an address such as b-1.name.abc.c2.kafka.eu-west-1.amazonaws.com:9098.
var mskBroker = regexp.MustCompile(`\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com`)

func usesMSK(p properties) bool {
	return className(p[loginHandlerKey]) == mskOAuthHandler || className(p[clientHandlerKey]) == mskOAuthHandler
}

// parseMSK reads a login whose token is signed with AWS credentials.
func parseMSK(p properties) (*login, error) {
	if err := checkHandlers(p, "IAMClientCallbackHandler", mskOAuthHandler); err != nil {
		return nil, err
	}
	if key := p.firstWith("sasl.oauthbearer."); key != "" {
		return nil, refuse(key, "has no effect with AWS IAM, which signs its own token; remove the option")
	}
	entry, wellFormed := parseJAAS(p[jaasKey])
	if p[jaasKey] != "" && (!wellFormed || entry.module != "IAMLoginModule" && entry.module != "OAuthBearerLoginModule") {
		return nil, refuse(jaasKey, "must have the form: software.amazon.msk.auth.iam.IAMLoginModule required;")
	}
	if !entry.hasOnly("awsProfileName", "awsRoleArn", "awsRoleSessionName", "awsRoleExternalId", "awsStsRegion", "awsDebugCreds", "awsMaxRetries", "awsMaxBackOffTimeMs") {
		return nil, refuse(jaasKey, "has an option other than awsProfileName, awsRoleArn, awsRoleSessionName and awsRoleExternalId, which pgweir does not support")
	}
	if entry.options["awsProfileName"] != "" && entry.options["awsRoleArn"] != "" {
		return nil, refuse(jaasKey, "has both awsProfileName and awsRoleArn; keep the role, and name the profile in AWS_PROFILE")
	}
	var brokersRegion string
	if match := mskBroker.FindStringSubmatch(p["bootstrap.servers"]); match != nil {
		brokersRegion = match[1]
	}
	return newTokenLogin(func(ctx context.Context) (*oauth2.Token, error) {
		region := cmp.Or(brokersRegion, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
		if region == "" {
			return nil, fmt.Errorf("%w: the brokers' names don't tell their AWS region; set AWS_REGION", ErrTokenRefused)
		}
		token, expiry, err := signForMSK(ctx, region, entry.options)
		if err != nil {
			return nil, fmt.Errorf("sign with AWS credentials: %w", err)
		}
		return &oauth2.Token{AccessToken: token, Expiry: time.UnixMilli(expiry)}, nil
	}, nil), nil
}

func signForMSK(ctx context.Context, region string, options properties) (token string, expiryMillis int64, err error) {
	switch {
	case options["awsRoleArn"] != "":
		return signer.GenerateAuthTokenFromRoleWithExternalId(ctx, region, options["awsRoleArn"], options["awsRoleSessionName"], options["awsRoleExternalId"])
	case options["awsProfileName"] != "":
		return signer.GenerateAuthTokenFromProfile(ctx, region, options["awsProfileName"])
	}
	return signer.GenerateAuthToken(ctx, region)
}
