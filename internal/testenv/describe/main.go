// Describe prints which servers the tests use on this machine. `go test` hides what passing tests print.
package main

import (
	"fmt"

	"pgweir/internal/testenv"
)

func main() { fmt.Println(testenv.Describe()) }
