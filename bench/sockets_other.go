//go:build !linux

package main

import "errors"

func receivedFrom(int, int) (uint64, error) { return 0, errors.New("the benchmark runs on Linux only") }
