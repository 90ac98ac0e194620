package syntax

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd    tokenKind = iota
	tokenWord             // a keyword or a bare name
	tokenQuoted           // a name in backticks
	tokenString
	tokenNumber
	tokenSign
)

// The signs around the tokens of an OPTIONS or STATE_TTL hint.
const (
	hintOpen  = "/*+"
	hintClose = "*/"
)

type token struct {
	kind tokenKind
	span
	text    string // without quotes
	keyword string // a word in upper case, or a sign; else ""
}

var (
	numberPattern = regexp.MustCompile(`^(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`)
	optionsHint   = regexp.MustCompile(`(?i)\bOPTIONS\s*\(`)
	stateTTLHint  = regexp.MustCompile(`(?i)\bSTATE_TTL\s*\(`)
	bareSetting   = regexp.MustCompile(`^\s+([\w.-]+)[ \t]*=[ \t]*((?:[^'"‘“;\s](?:[^;\n]*[^;\s])?)?)`)
	signs         = []string{"<>", "!=", "<=", ">=", "=>", "||", "(", ")", "[", "]", ",", ";", ":", ".", "+", "-", "*", "/", "%", "=", "<", ">",
		"?", "{", "}", "|", "^", "$"} // those of PATTERN
)

type lexer struct {
	src    *source
	at     int
	tokens []token
}

func scan(src *source) ([]token, error) {
	l := &lexer{src: src}
	if strings.ContainsRune(src.text, 0) {
		return nil, Outside(src.name).Errorf("the file holds NUL bytes, as UTF-16 without a byte-order mark does; save it as UTF-8")
	}
	if err := l.scanTo(len(src.text)); err != nil {
		return nil, err
	}
	end := 0
	if len(l.tokens) > 0 {
		end = l.tokens[len(l.tokens)-1].to
	}
	return append(l.tokens, token{span: span{end, end}}), nil
}

func (l *lexer) errorf(format string, args ...any) error {
	return Pos{l.src, l.at}.Errorf(format, args...)
}

func (l *lexer) emit(kind tokenKind, length int, text string) {
	t := token{kind: kind, span: span{l.at, l.at + length}, text: text}
	if kind == tokenWord || kind == tokenSign {
		t.keyword = strings.ToUpper(text)
	}
	l.tokens = append(l.tokens, t)
	l.at += length
}

func (l *lexer) scanTo(end int) error {
	for l.at < end {
		if len(l.tokens) > MaxTokens {
			return l.errorf("the file has more than %d words and signs; split the job, or move long lists into a lookup table", MaxTokens)
		}
		if err := l.next(l.src.text[l.at:end]); err != nil {
			return err
		}
	}
	return nil
}

func (l *lexer) next(rest string) error {
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B':
		l.at += size
	case strings.HasPrefix(rest, "--") || strings.HasPrefix(rest, "//"):
		comment, _, _ := strings.Cut(rest, "\n")
		l.at += len(comment)
	case strings.HasPrefix(rest, "/*"):
		return l.comment(rest)
	case r == '\'':
		return l.quoted(tokenString, rest)
	case r == '`':
		return l.quoted(tokenQuoted, rest)
	case isDigit(rest, 0) || r == '.' && isDigit(rest, 1):
		number := numberPattern.FindString(rest)
		l.emit(tokenNumber, len(number), number)
	case unicode.IsLetter(r) || r == '_':
		l.word(rest)
	default:
		return l.sign(rest, r)
	}
	return nil
}

func isDigit(s string, i int) bool { return i < len(s) && '0' <= s[i] && s[i] <= '9' }

func (l *lexer) word(rest string) {
	length := strings.IndexFunc(rest, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '_' && r != '$'
	})
	if length < 0 {
		length = len(rest)
	}
	first := len(l.tokens) == 0 || l.tokens[len(l.tokens)-1].keyword == ";"
	l.emit(tokenWord, length, rest[:length])
	if !first || !strings.EqualFold(rest[:length], "SET") {
		return
	}
	// SET key = value needs no quotes, and its value need not be made of tokens.
	start := l.at
	rest = rest[length:]
	if match := bareSetting.FindStringSubmatchIndex(rest); match != nil {
		l.at = start + match[2]
		l.emit(tokenString, match[3]-match[2], rest[match[2]:match[3]])
		if match[4] < match[5] {
			l.emit(tokenSign, match[4]-match[3], "=")
			l.emit(tokenString, match[5]-match[4], rest[match[4]:match[5]])
		}
	}
}

func (l *lexer) comment(rest string) error {
	body, _, closed := strings.Cut(rest[len("/*"):], hintClose)
	if !closed {
		return l.errorf("this comment never ends; close it with */")
	}
	start := l.at + len("/*")
	end := start + len(body)
	if strings.HasPrefix(rest, hintOpen) {
		match := optionsHint.FindStringIndex(body)
		if match == nil && len(l.tokens) > 0 && l.tokens[len(l.tokens)-1].keyword == "SELECT" {
			match = stateTTLHint.FindStringIndex(body)
		}
		if match != nil {
			l.emit(tokenSign, len(hintOpen), hintOpen)
			l.at = start + match[0]
			if err := l.scanTo(end); err != nil {
				return err
			}
			l.emit(tokenSign, len(hintClose), hintClose)
		}
	}
	l.at = end + len(hintClose)
	return nil
}

func (l *lexer) quoted(kind tokenKind, rest string) error {
	quote := rest[:1]
	for i := 1; ; i++ {
		length := strings.Index(rest[i:], quote)
		if length < 0 {
			return l.unclosed(quote)
		}
		i += length + 1
		if strings.HasPrefix(rest[i:], quote) {
			continue
		}
		text := strings.ReplaceAll(rest[1:i-1], quote+quote, quote)
		if !utf8.ValidString(text) {
			return l.errorf("this text is not UTF-8; save the file as UTF-8")
		}
		if kind == tokenQuoted && text == "" {
			return l.errorf("a name can't be empty")
		}
		l.emit(kind, i, text)
		return nil
	}
}

// unclosed blames the first string that runs past its line, as a missing quote
// turns everything after it inside out.
func (l *lexer) unclosed(quote string) error {
	for _, t := range l.tokens {
		if strings.Contains(t.text, "\n") {
			l.at = t.from
			break
		}
	}
	return l.errorf("this quote is never closed; end it with a plain %s, and write one inside it twice", quote)
}

func (l *lexer) sign(rest string, r rune) error {
	for _, sign := range signs {
		if strings.HasPrefix(rest, sign) && !strings.HasPrefix(rest, "::") {
			l.emit(tokenSign, len(sign), sign)
			return nil
		}
	}
	switch {
	case strings.ContainsRune("‘’“”´", r):
		return l.errorf("this is a curly quote, as word processors write them; use the plain quote '")
	case r == '"':
		return l.errorf("Flink SQL has no double quotes; write 'text' for a string and `name` for a name")
	case r == utf8.RuneError:
		return l.errorf("this text is not UTF-8; save the file as UTF-8")
	case strings.HasPrefix(rest, "::"):
		return l.errorf("Flink SQL has no ::; write CAST(value AS type)")
	case r == '#':
		return l.errorf("a comment starts with --, not #")
	case r == '{' || r == '$':
		return l.errorf("a placeholder can't stand here; write the value, or ${NAME} inside a 'string'")
	default:
		return l.errorf("the character %q has no meaning here; remove it, or put the name that holds it in `backticks`", l.src.masked(l.at, l.at+utf8.RuneLen(r)))
	}
}
