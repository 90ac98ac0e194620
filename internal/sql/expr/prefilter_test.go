package expr

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestPrefilterChangesNoMatch(t *testing.T) {
	pieces := []string{
		"a", "ab", "é=", "&", "(&|^)", "^", "$", `\b`, `\B`, "(?m:^)", ".", "[^&]*", "(b)", "(a|bé)", "a?", "(ab){1,2}", "b{2,}", "(?i:AB)", "(a(b=))", "|",
	}
	letters := []string{"a", "b", "ab", "é", "=", "&", " ", "\n", "A"}
	random := rand.New(rand.NewPCG(1, 2))
	join := func(from []string, most int) string {
		var text strings.Builder
		for range random.IntN(most + 1) {
			text.WriteString(from[random.IntN(len(from))])
		}
		return text.String()
	}
	shortened := 0
	for range 2000 {
		pattern := join(pieces, 4)
		p, err := compilePrefiltered(pattern)
		if err != nil {
			t.Fatal(err)
		}
		for range 30 {
			s := join(letters, 12)
			want := p.re.FindStringSubmatchIndex(s)
			if got := p.find(s); !slices.Equal(got, want) || p.matches(s) != (want != nil) {
				t.Fatalf("%q in %q: found %v, want %v", pattern, s, got, want)
			}
			if skipped, _ := p.start(s); skipped > 0 && want != nil {
				shortened++
			}
		}
	}
	if shortened == 0 {
		t.Error("no match was found in a shortened text")
	}
}
