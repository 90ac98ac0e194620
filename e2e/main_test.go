// Package e2e tests pgweir as its users meet it: job files, real servers, and the
// command line.
package e2e

import (
	"testing"

	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }
