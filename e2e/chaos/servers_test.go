//go:build unix && chaos

package chaos

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"pgweir/e2e/harness"
)

// server is a Kafka or Postgres that belongs to one test, which may crash it.
type server struct {
	t            *testing.T
	script       string
	address, dir string
	env          []string
	mutex        sync.Mutex // one fault at a time
}

func startServer(t *testing.T, script string) *server {
	// Under root, Postgres runs as a user who can't enter t.TempDir.
	dir, err := os.MkdirTemp("", "pgweir-chaos-"+script+"-")
	require.NoError(t, err)
	port, prefix := freePorts(t), "PGWEIR_"+strings.ToUpper(script)
	s := &server{
		t: t, script: script, dir: dir, address: fmt.Sprint("127.0.0.1:", port),
		env: []string{fmt.Sprint(prefix, "_PORT=", port), prefix + "_DIR=" + dir},
	}
	t.Cleanup(func() {
		s.run("kill")
		require.NoError(t, os.RemoveAll(dir))
	})
	s.run("start")
	return s
}

// freePorts returns the first of two free ports. They are below the range that
// outgoing connections use, so none takes them while the server is down.
func freePorts(t *testing.T) int {
	free := func(port int) bool {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		return err == nil && listener.Close() == nil
	}
	for port := 20000 + os.Getpid()%1000*10; port < 32000; port += 2 {
		if free(port) && free(port+1) {
			return port
		}
	}
	t.Fatal("no port is free")
	return 0
}

func (s *server) run(action string) {
	command := exec.Command(filepath.Join("..", "..", "scripts", s.script), action)
	command.Env = append(os.Environ(), s.env...)
	output, err := command.CombinedOutput()
	require.NoError(s.t, err, "%s %s: %s", s.script, action, output)
}

// bounce halts the server and starts it again. It reports whether it was down between.
func (s *server) bounce(halt string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.run(halt)
	defer s.run("start")
	conn, err := net.Dial("tcp", s.address)
	if err == nil {
		_ = conn.Close()
	}
	return err != nil
}

func (s *server) logged(text string) int {
	log, err := os.ReadFile(filepath.Join(s.dir, "log"))
	require.NoError(s.t, err)
	return strings.Count(string(log), text)
}

// ownCluster starts real servers for one test.
func ownCluster(t *testing.T) (on *cluster, kafka, postgres *server) {
	postgres, kafka = startServer(t, "postgres"), startServer(t, "kafka")
	url := func(database string) string {
		return "postgres://postgres@" + postgres.address + "/" + database + "?sslmode=disable"
	}
	on = &cluster{brokers: []string{kafka.address}}
	admin, client := harness.Open(t, url("postgres")), on.client(t)
	on.newDatabase = func() string {
		name := "chaos_" + strings.ToLower(rand.Text())
		admin.Query("CREATE DATABASE " + name)
		return url(name)
	}
	on.newTopic = func(partitions int) string {
		request := kmsg.NewPtrCreateTopicsRequest()
		request.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: rand.Text(), NumPartitions: int32(partitions), ReplicationFactor: 1}}
		response, err := request.RequestWith(t.Context(), client)
		require.NoError(t, err)
		require.NoError(t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
		return request.Topics[0].Topic
	}
	return on, kafka, postgres
}
