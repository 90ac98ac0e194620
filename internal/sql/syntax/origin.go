package syntax

import (
	"slices"
	"strings"
)

// Origin is the place in a script that a line of generated SQL came from.
type Origin struct {
	File string
	Line int // from 1; 0 for the whole file
}

// origin returns where a line of the text came from. Past the last line, that is the script as a whole.
func (s *source) origin(line int) Origin {
	if line > len(s.origins) {
		return Origin{File: s.name}
	}
	return s.origins[line-1]
}

// ReplaceSecrets returns a file's text with each secret in a string replaced. Its error is an *Error.
func ReplaceSecrets(file File, public func(key string) bool, replace func(secret string) string) (string, error) {
	src := &source{name: file.Name, text: string(file.Text), origins: file.Origins}
	src.secrets = findSecrets(src.text, public)
	tokens, err := scan(src)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	done := 0
	for _, secret := range src.secrets {
		inString := slices.ContainsFunc(tokens, func(t token) bool { return t.kind == tokenString && t.from < secret.from && secret.to < t.to })
		if inString {
			out.WriteString(src.text[done:secret.from])
			out.WriteString(replace(src.text[secret.from:secret.to]))
			done = secret.to
		}
	}
	return out.String() + src.text[done:], nil
}
