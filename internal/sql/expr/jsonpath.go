package expr

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// jsonPath leads to one value in a JSON text. Where it finds none, a lax path
// is empty and a strict one is in error.
type jsonPath struct {
	lax   bool
	steps []jsonStep
}

// jsonStep is a member's name or, if index isn't negative, an array's element.
type jsonStep struct {
	name  string
	index int
}

var (
	pathStart = regexp.MustCompile(`^\s*(?i:(lax|strict)\s+)?\$`)
	pathStep  = regexp.MustCompile(`^(?:\.([^.\[\]*()"\s]+)|\."([^"]*)"|\.?\[\s*(?:'([^']*)'|"([^"]*)"|(\d{1,9}))\s*\])`)
)

func compileJSONPath(s string) (jsonPath, error) {
	start := pathStart.FindStringSubmatch(s)
	if start == nil {
		return jsonPath{}, fmt.Errorf("the JSON path %s has no $ in front; write it like '$.a[0].b'", quote(s))
	}
	path := jsonPath{lax: strings.EqualFold(start[1], "lax")}
	for rest := strings.TrimSpace(s[len(start[0]):]); rest != ""; {
		match := pathStep.FindStringSubmatch(rest)
		if match == nil {
			return path, fmt.Errorf("the JSON path %s can't be followed at %s; use only .name, ['name'] and [index]", quote(s), quote(rest))
		}
		step := jsonStep{name: match[1] + match[2] + match[3] + match[4], index: -1}
		if index, err := strconv.Atoi(match[5]); err == nil {
			step.index = index
		}
		path.steps = append(path.steps, step)
		rest = rest[len(match[0]):]
	}
	return path, nil
}

// find returns the text of the value at the path, or "". The document must be valid.
func (p jsonPath) find(document string) string {
	found := javaTrim(document)
	for _, step := range p.steps {
		found = step.find(found)
		if found == "" {
			break
		}
	}
	return found
}

func (step jsonStep) find(container string) (found string) {
	isArray := step.index >= 0
	if isArray && container[0] != '[' || !isArray && container[0] != '{' {
		return ""
	}
	rest := container[1:]
	for i := 0; ; i++ {
		var item, member string
		item, rest = nextJSON(rest)
		if item == "" || i == step.index {
			if isArray {
				return item
			}
			return found
		}
		if !isArray { // the last of repeated names counts
			member, rest = nextJSON(rest)
			if unquoteJSON(item) == step.name {
				found = member
			}
		}
	}
}

// nextJSON cuts the next name or value from inside a valid array or object. At
// the closing bracket it gives "".
func nextJSON(s string) (item, rest string) {
	for s[0] <= ' ' || s[0] == ',' || s[0] == ':' {
		s = s[1:]
	}
	depth := 0
	for i := 0; ; i++ {
		switch c := s[i]; {
		case c == '"':
			for i++; s[i] != '"'; i++ {
				if s[i] == '\\' {
					i++
				}
			}
		case c == '{' || c == '[':
			depth++
		case depth > 0 && (c == '}' || c == ']'):
			depth--
		case depth == 0 && (c == '}' || c == ']' || c == ',' || c == ':' || c <= ' '):
			return s[:i], s[i:]
		}
	}
}

// unquoteJSON returns the contents of a valid JSON string, and any other value as it is.
func unquoteJSON(s string) string {
	if s[0] != '"' {
		return s
	}
	if !strings.Contains(s, `\`) {
		return s[1 : len(s)-1]
	}
	var contents string
	_ = json.Unmarshal([]byte(s), &contents) // it is valid
	return contents
}
