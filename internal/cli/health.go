package cli

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pgweir/internal/display"
)

// newHealth is a container's health check: the image has no curl.
func newHealth() *cobra.Command {
	return &cobra.Command{
		Use:     "health URL",
		Short:   "Exit 0 if a URL answers 200",
		Example: "  pgweir health http://127.0.0.1:8081/healthz",
		Hidden:  true,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			request, err := http.NewRequestWithContext(command.Context(), http.MethodGet, args[0], nil)
			if err != nil {
				return usageError{err}
			}
			response, err := (&http.Client{Timeout: 3 * time.Second}).Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return nil
			}
			reason, _ := io.ReadAll(io.LimitReader(response.Body, 2000)) // the status alone will do
			return fmt.Errorf("%s: %s", response.Status, display.Line(strings.TrimSpace(string(reason))))
		},
	}
}
