package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// receivedFrom counts the bytes that a child process has received on its open connections to a port.
// The kernel keeps the count for each socket, so it needs no help from the engine and costs it nothing.
func receivedFrom(pid, port int) (total uint64, err error) {
	process, err := unix.PidfdOpen(pid, 0)
	if errors.Is(err, unix.ESRCH) {
		return 0, nil
	} else if err != nil {
		return 0, fmt.Errorf("watch the engine's sockets (this needs Linux 5.6): %w", err)
	}
	defer unix.Close(process)
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, _ := os.ReadDir(dir) // the process and its files may go at any moment
	for _, entry := range entries {
		if target, _ := os.Readlink(dir + entry.Name()); !strings.HasPrefix(target, "socket:") {
			continue
		}
		number, _ := strconv.Atoi(entry.Name())
		socket, err := unix.PidfdGetfd(process, number, 0)
		if err != nil {
			continue
		}
		if info, err := unix.GetsockoptTCPInfo(socket, unix.IPPROTO_TCP, unix.TCP_INFO); err == nil && peerPort(socket) == port {
			total += info.Bytes_received
		}
		_ = unix.Close(socket)
	}
	return total, nil
}

func peerPort(socket int) int {
	switch peer, _ := unix.Getpeername(socket); peer := peer.(type) {
	case *unix.SockaddrInet4:
		return peer.Port
	case *unix.SockaddrInet6:
		return peer.Port
	}
	return 0
}
