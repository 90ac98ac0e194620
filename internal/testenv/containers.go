package testenv

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"os"
	"sync"
	"time"

	docker "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/modules/postgres"
	"github.com/testcontainers/testcontainers-go/wait"
)

var (
	postgresImage = cmp.Or(os.Getenv("PGWEIR_TEST_POSTGRES_IMAGE"), "postgres:18")
	// Any image will do that has rpk, a shell, and a Redpanda with topic ids (25.3 or later).
	kafkaImage = cmp.Or(os.Getenv("PGWEIR_TEST_KAFKA_IMAGE"), "redpandadata/redpanda:v25.3.10")
)

var dockerAnswers = sync.OnceValue(func() (answers bool) {
	defer func() { _ = recover() }() // testcontainers panics when it finds no engine
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return provider.Health(ctx) == nil
})

// engineHost is the host at which the tests reach a container's published ports.
func engineHost(ctx context.Context) (string, error) {
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		return "", err
	}
	defer provider.Close()
	return provider.DaemonHost(ctx)
}

// publishFor publishes a container's port on loopback alone where the engine's host is this machine.
// Any other engine keeps its default, every interface, or the tests could not reach the port.
func publishFor(host, port string) testcontainers.CustomizeRequestOption {
	return testcontainers.WithHostConfigModifier(func(config *docker.HostConfig) {
		if host == "localhost" || host == "127.0.0.1" {
			config.PortBindings = network.PortMap{network.MustParsePort(port): {{HostIP: netip.MustParseAddr("127.0.0.1")}}}
		}
	})
}

func startPostgresContainer() (string, error) {
	ctx := context.Background()
	host, err := engineHost(ctx)
	if err != nil {
		return "", err
	}
	container, err := postgres.Run(ctx, postgresImage,
		publishFor(host, "5432/tcp"),
		postgres.WithPassword(uniqueName("")),
		testcontainers.WithCmdArgs("-c", "wal_level=logical", "-c", "max_connections=300",
			"-c", "max_replication_slots=50", "-c", "max_wal_senders=50"),
		postgres.BasicWaitStrategies())
	atExit(func() error { return testcontainers.TerminateContainer(container) })
	if err != nil {
		return "", err
	}
	return container.ConnectionString(ctx, "sslmode=disable")
}

// A broker must advertise the address that clients reach it by, and Docker picks that port only
// as the container starts. So the container waits for a file that holds the address.
func startKafkaContainer() (string, error) {
	const script = `until [ -s /tmp/address ]; do sleep 0.1; done
exec rpk redpanda start --mode dev-container --smp 1 --memory 1G \
  --kafka-addr 0.0.0.0:9092 --advertise-kafka-addr "$(cat /tmp/address)"`
	ctx := context.Background()
	host, err := engineHost(ctx)
	if err != nil {
		return "", err
	}
	container, err := testcontainers.Run(ctx, kafkaImage,
		testcontainers.WithExposedPorts("9092/tcp"),
		publishFor(host, "9092/tcp"),
		testcontainers.WithEntrypoint("/bin/sh", "-c"),
		testcontainers.WithCmd(script),
		testcontainers.WithWaitStrategy(wait.ForMappedPort("9092/tcp").WithStartupTimeout(patience)))
	atExit(func() error { return testcontainers.TerminateContainer(container) })
	if err != nil {
		return "", err
	}
	address, err := container.PortEndpoint(ctx, "9092/tcp", "")
	if err != nil {
		return "", err
	}
	if err := container.CopyToContainer(ctx, []byte(address), "/tmp/address", 0o644); err != nil {
		return "", fmt.Errorf("tell the broker its address: %w", err)
	}
	return address, wait.ForLog("Successfully started Redpanda").WithStartupTimeout(patience).WaitUntilReady(ctx, container)
}
