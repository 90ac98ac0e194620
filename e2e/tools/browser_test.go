//go:build browser && unix

package tools

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

//go:embed testdata/faults.js
var findFaults string

// TestPageInBrowser needs Chromium. It leaves screenshots in $PGWEIR_TEST_SCREENSHOTS, if that is set.
func TestPageInBrowser(t *testing.T) {
	t.Parallel()
	// Chromium's sandbox can't start as root or in a container, and this page is our own.
	allocator, quit := chromedp.NewExecAllocator(context.Background(),
		append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox, chromedp.WSURLReadTimeout(patience))...)
	t.Cleanup(quit)
	browser, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	require.NoError(t, chromedp.Do(browser))

	for name, test := range map[string]func(*tab){
		"healthy job":       healthyJob,
		"frozen job":        frozenJob,
		"Postgres away":     postgresAway,
		"locked table":      lockedTable,
		"malformed input":   malformedInput,
		"misspelt field":    misspeltField,
		"set aside":         setAside,
		"results of a key":  resultsOfAKey,
		"several inserts":   severalInserts,
		"missing topic":     missingSinkTopic,
		"focus on busy job": focusOnBusyJob,
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			// A window of its own is drawn even while another has the focus.
			window, closeWindow := chromedp.NewContext(browser, chromedp.WithNewWindow(true))
			defer closeWindow()
			require.NoError(t, chromedp.Do(window, chromedp.EmulateViewport(1280, 800)))
			test(&tab{desk: d, window: window})
		})
	}
}

// tab is a desk with a browser's window.
type tab struct {
	*desk
	window context.Context
}

// open runs job.sql, and shows its page.
func (b *tab) open(args ...string) *process {
	running := b.start(append([]string{"run", "job.sql", "--http", "0", "--set", neverIdle}, args...)...)
	b.do(chromedp.Navigate(running.await(`url=(\S+)`)))
	return running
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	require.NoError(b, chromedp.Do(b.window, actions...))
}

// value returns that of a JavaScript expression, as text.
func (b *tab) value(expression string) string {
	b.Helper()
	text, err := chromedp.Run(b.window, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b, err)
	return text
}

// text returns what a reader sees in the elements of a selector, a line for each.
func (b *tab) text(selector string) string {
	return b.value(fmt.Sprintf(`[...document.querySelectorAll(%q)].filter((node) => node.getClientRects().length > 0)
		.map((node) => (node.innerText ?? node.textContent).replace(/\s+/g, " ").trim()).join("\n")`, selector))
}

// see waits until the text of a selector matches a pattern.
func (b *tab) see(selector, pattern string) {
	b.Helper()
	require.EventuallyWithT(b, func(c *assert.CollectT) { assert.Regexp(c, pattern, b.text(selector)) }, patience, poll, selector)
}

// pick chooses a value in a list.
func (b *tab) pick(selector, value string) {
	b.value(fmt.Sprintf(`Object.assign(document.querySelector(%q), {value: %q}).dispatchEvent(new Event("change"))`, selector, value))
}

// inspect checks the page in both themes, on a desktop and a phone.
func (b *tab) inspect(state string) {
	b.Helper()
	backgrounds := map[string]bool{}
	for _, width := range []int64{380, 1280} {
		b.do(chromedp.EmulateViewport(width, 800))
		for _, theme := range []string{"dark", "light"} {
			_, err := chromedp.Call(b.window, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
			})
			require.NoError(b, err)
			faults, err := chromedp.Run(b.window, chromedp.Evaluate[[]string](findFaults, chromedp.EvalAwaitPromise))
			require.NoError(b, err)
			b.photograph(fmt.Sprintf("%s-%s-%d.png", strings.ReplaceAll(state, " ", "-"), theme, width))
			require.Empty(b, faults, "%s, at %d pixels", theme, width)
			backgrounds[b.value("getComputedStyle(document.body).backgroundColor")] = true
		}
	}
	require.Len(b, backgrounds, 2)
}

func (b *tab) photograph(name string) {
	dir := os.Getenv("PGWEIR_TEST_SCREENSHOTS")
	if dir == "" {
		return
	}
	picture, err := chromedp.Run(b.window, chromedp.FullScreenshot(100))
	require.NoError(b, err)
	require.NoError(b, os.WriteFile(filepath.Join(dir, name), picture, 0o600))
}
