package testenv

import (
	"net/netip"
	"testing"

	docker "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/stretchr/testify/require"
	"github.com/testcontainers/testcontainers-go"
)

func TestOnlyALocalEnginePublishesOnLoopback(t *testing.T) {
	loopback := network.PortMap{network.MustParsePort("9092/tcp"): {{HostIP: netip.MustParseAddr("127.0.0.1")}}}
	for host, want := range map[string]network.PortMap{"localhost": loopback, "127.0.0.1": loopback, "engine.example": nil} {
		var request testcontainers.GenericContainerRequest
		require.NoError(t, publishFor(host, "9092/tcp").Customize(&request))
		var config docker.HostConfig
		request.HostConfigModifier(&config)
		require.Equal(t, want, config.PortBindings, host)
	}
}
