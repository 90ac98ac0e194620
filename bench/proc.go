package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// tick is the unit of CPU time in /proc, the same on every Linux.
const tick = 10 * time.Millisecond

// procStat is what /proc/PID/stat says of a process; all zero if it is gone.
type procStat struct {
	parent int
	cpu    time.Duration // its own, and that of the children it has waited for
}

func statOf(pid int) (s procStat) {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil || len(content) == 0 {
		return s
	}
	// The second field is the command, which may hold spaces. fields[0] is the third.
	fields := strings.Fields(string(content[strings.LastIndexByte(string(content), ')')+1:]))
	s.parent, _ = strconv.Atoi(fields[1])
	for _, field := range fields[11:15] {
		ticks, _ := strconv.Atoi(field)
		s.cpu += time.Duration(ticks) * tick
	}
	return s
}

// familyCPU is the CPU time of a process and its children, past and present.
func familyCPU(parent int) (cpu time.Duration) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if s := statOf(pid); pid == parent || s.parent == parent {
				cpu += s.cpu
			}
		}
	}
	return cpu
}

// preciseCPU is the CPU time of some processes' living threads, to the nanosecond.
func preciseCPU(pids []int) (cpu time.Duration) {
	for _, pid := range pids {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		for _, thread := range threads {
			content, _ := os.ReadFile(thread)
			var nanoseconds int64
			_, _ = fmt.Sscan(string(content), &nanoseconds)
			cpu += time.Duration(nanoseconds)
		}
	}
	return cpu
}

// peakMemory is the most bytes that a process has had resident; zero if it is gone.
func peakMemory(pid int) int64 {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(content), "VmHWM:")
	var kilobytes int64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10
}
