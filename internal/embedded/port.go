package embedded

import (
	"fmt"
	"math/rand/v2"
	"net"
)

// Operating systems hand out ports from 32768 upwards, to outgoing connections and to listeners on port 0.
const (
	lowestPort = 10000
	portCount  = 20000
	portTries  = 100
)

// FreePort returns a loopback port that nothing listens on. The operating system doesn't hand that
// port out by itself, so it stays free until its server starts, and while its server restarts.
func FreePort() (int, error) {
	var lastErr error
	for range portTries {
		port := lowestPort + rand.IntN(portCount)
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err == nil {
			return port, listener.Close()
		}
		lastErr = err
	}
	return 0, fmt.Errorf("find a free port: %w", lastErr)
}
