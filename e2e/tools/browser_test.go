//go:build browser

package tools

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// TestPageInBrowser needs Chromium. It leaves screenshots in $PGWEIR_TEST_SCREENSHOTS, if that is set.
func TestPageInBrowser(t *testing.T) {
	d := newDesk(t)
	page := servePage(d)
	backgrounds := map[string]bool{}
	for scheme, preference := range map[string]string{"dark": "0", "light": "1"} {
		// Chromium's sandbox can't start as root or in a container, and this page is our own.
		ctx, quit := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.NoSandbox, chromedp.WSURLReadTimeout(patience), chromedp.Flag("blink-settings", "preferredColorScheme="+preference))...)
		ctx, closeTab := chromedp.NewContext(ctx)
		ctx, cancel := context.WithTimeout(ctx, 2*patience)
		for _, width := range []int64{1280, 380} {
			type view struct {
				Title, Text, Background     string
				Injected, Outside, Overflow int
				Bars                        []string
			}
			require.NoError(t, chromedp.Do(ctx,
				chromedp.EmulateViewport(width, 800), chromedp.Navigate(page),
				chromedp.WaitReady("rect.corrected"), chromedp.WaitReady("#commit .curve")))
			seen, err := chromedp.Run(ctx, chromedp.Evaluate[view](`({
					Title: document.title, Text: document.body.textContent, Background: getComputedStyle(document.body).backgroundColor,
					Injected: document.querySelectorAll("main img, body script").length,
					Outside: performance.getEntriesByType("resource").filter((r) => !r.name.startsWith(location.origin)).length,
					Overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
					Bars: [...document.querySelectorAll("#timelines rect:not(.cap)")].map((bar) => bar.getAttribute("class")),
				})`))
			require.NoError(t, err)
			picture, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
			require.NoError(t, err)

			require.Equal(t, "job · pgweir", seen.Title)
			for _, text := range []string{markupKey, markupPayload, "Window 2025-10-01 15:00-16:00 closes when", "watermark 2025-10-01 15:09:55", "TUMBLE of 1 h"} {
				require.Contains(t, seen.Text, text)
			}
			require.Equal(t, []string{"corrected", "published", "open"}, seen.Bars)
			require.Zero(t, seen.Injected)
			require.Zero(t, seen.Outside)
			require.Zero(t, seen.Overflow)
			backgrounds[seen.Background] = true
			if dir := os.Getenv("PGWEIR_TEST_SCREENSHOTS"); dir != "" {
				require.NoError(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d.png", scheme, width)), picture, 0o600))
			}
		}
		cancel()
		closeTab()
		quit()
	}
	require.Len(t, backgrounds, 2)
}
