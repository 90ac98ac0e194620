package manual

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func docs(t *testing.T) []string {
	pages, err := fs.Glob(os.DirFS(Root), "docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	return pages
}

// prose returns a page without its fenced blocks.
func prose(t *testing.T, page string) string {
	return fencedBlock.ReplaceAllString(Read(t, page), "")
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(t *testing.T, page string) []string {
	var names []string
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestLinksResolve(t *testing.T) {
	for _, page := range append(docs(t), Readme, "CHANGELOG.md") {
		for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
			address := match[1]
			if strings.Contains(address, "://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(address, "#")
			target := path.Join(path.Dir(page), cmp.Or(file, path.Base(page)))
			_, err := os.Stat(path.Join(Root, target))
			assert.NoError(t, err, "%s links to %s", page, address)
			if err == nil && hasAnchor {
				assert.Contains(t, anchors(t, target), anchor, "%s links to %s", page, address)
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	_, list, _ := strings.Cut(Read(t, Readme), "## Documentation")
	for _, page := range docs(t) {
		assert.Contains(t, list, "("+page+")")
	}
}
