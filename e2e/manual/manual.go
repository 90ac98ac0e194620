// Package manual reads the manual's pages, so that tests can run what the pages show.
// Its own tests check the links between them.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Root is the checkout, as seen from a package in e2e.
const Root = "../.."

// The pages whose every command is run. Package tools runs those of pgweir, and package
// compose those that set up the program and its servers.
const (
	Readme   = "README.md"
	Tutorial = "docs/tutorial.md"
)

// Block is a fenced block of a page.
type Block struct {
	Language string
	Text     string
}

var fencedBlock = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")

// Read returns the text of a file, given its path in the checkout.
func Read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(Root, path))
	require.NoError(t, err)
	return string(text)
}

// Blocks returns a page's fenced blocks, in their order.
func Blocks(t testing.TB, page string) []Block {
	t.Helper()
	var blocks []Block
	for _, match := range fencedBlock.FindAllStringSubmatch(Read(t, page), -1) {
		blocks = append(blocks, Block{Language: match[1], Text: match[2]})
	}
	return blocks
}

// Commands returns the words of each line of a shell block, without its comment. It knows no quoting.
func (b Block) Commands() [][]string {
	if b.Language != "sh" {
		return nil
	}
	var commands [][]string
	for line := range strings.Lines(b.Text) {
		command, _, _ := strings.Cut(line, "#")
		if words := strings.Fields(command); len(words) > 0 {
			commands = append(commands, words)
		}
	}
	return commands
}
