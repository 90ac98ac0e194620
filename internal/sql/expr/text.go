package expr

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"pgweir/internal/sql/value"
)

// texts count characters, not bytes, and from 1 unless they say otherwise.
var texts = []declaration{
	declare("||", takes(value.BytesType, paramOf("BYTES", ofKind(value.KindBytes)), paramOf("BYTES", ofKind(value.KindBytes))), strict(concat)),
	declare("||", takes(value.StringType, printable, many(printable)), strict(concat)),
	declare("CONCAT", takes(value.StringType, many(printable)), strict(concat)),
	declare("CONCAT_WS", takes(value.StringType, text, many(printable)), nullable(concatWith)),
	declare("UPPER", takes(value.StringType, text), unary(upper)).withAliases("UPPERCASE"),
	declare("LOWER", takes(value.StringType, text), unary(lower)).withAliases("LOWERCASE"),
	declare("INITCAP", takes(value.StringType, text), unary(initCap)),
	declare("CHAR_LENGTH", takes(value.IntType, text), unary(charLength)).withAliases("CHARACTER_LENGTH", "LENGTH"),
	declare("TRIM", takes(value.StringType, text), trimmer(strings.Trim)),
	declare("TRIM", takes(value.StringType, constantText, text, text), trimSide),
	declare("BTRIM", takes(value.StringType, text, optional(text)), trimmer(strings.Trim)),
	declare("LTRIM", takes(value.StringType, text, optional(text)), trimmer(strings.TrimLeft)),
	declare("RTRIM", takes(value.StringType, text, optional(text)), trimmer(strings.TrimRight)),
	declare("SUBSTRING", takes(value.StringType, text, integer, optional(integer)), strict(substring)).withAliases("SUBSTR"),
	declare("LEFT", takes(value.StringType, text, integer), binary(left)),
	declare("RIGHT", takes(value.StringType, text, integer), binary(right)),
	declare("OVERLAY", takes(value.StringType, text, text, integer, optional(integer)), strict(overlay)),
	declare("POSITION", takes(value.IntType, text, text, optional(integer)), strict(position)).withAliases("LOCATE"),
	declare("INSTR", takes(value.IntType, text, text), binary(func(env *Env, s, needle value.Value) (value.Value, error) {
		return position(env, []value.Value{needle, s})
	})),
	declare("INSTR", takes(value.IntType, text, text, integer, optional(integer)), strict(nthPosition)),
	declare("ELT", derives(chosenType, anyInteger, many(textOrBytes)), nullable(chosen)),
	declare("REPLACE", takes(value.StringType, text, text, text), strict(replace)),
	declare("TRANSLATE", takes(value.StringType, text, text, text), nullable(translate)),
	declare("REPEAT", takes(value.StringType, text, integer), binary(repeat)),
	declare("REVERSE", takes(value.StringType, text), unary(reverse)),
	declare("LPAD", takes(value.StringType, text, integer, text), pad(true)),
	declare("RPAD", takes(value.StringType, text, integer, text), pad(false)),
	declare("SPLIT_INDEX", takes(value.StringType, text, text, integer), strict(splitIndex)),
	declare("SPLIT", takes(value.ArrayType(value.StringType), text, text), binary(split)),
	declare("STARTSWITH", takes(value.BooleanType, textOrBytes, textOrBytes), textTest(strings.HasPrefix)),
	declare("ENDSWITH", takes(value.BooleanType, textOrBytes, textOrBytes), textTest(strings.HasSuffix)),
	declare("IS_DIGIT", takes(value.BooleanType, printable), textIs(consistsOf(unicode.IsDigit))),
	declare("IS_ALPHA", takes(value.BooleanType, printable), textIs(consistsOf(unicode.IsLetter))),
	declare("IS_DECIMAL", takes(value.BooleanType, printable), textIs(func(s string) bool {
		_, ok := value.ParseFloat(javaTrim(s))
		return ok
	})),
}

func concat(env *Env, args []value.Value) (value.Value, error) { return join(env, args, "") }

func concatWith(env *Env, _ *Expr, args []value.Value) (value.Value, error) {
	if args[0].IsNull() {
		return value.Null, nil
	}
	return join(env, args[1:], args[0].Text())
}

// join leaves out the parts that are NULL.
func join(env *Env, parts []value.Value, separator string) (value.Value, error) {
	size := -len(separator)
	for _, part := range parts {
		if !part.IsNull() {
			size += len(separator) + len(part.Text())
		}
	}
	if size > maxResult {
		return value.Null, errTooLong
	}
	b := env.Arena.Buffer(size)
	before := ""
	for _, part := range parts {
		if !part.IsNull() {
			b = append(append(b, before...), part.Text()...)
			before = separator
		}
	}
	return textResult(env, b)
}

// characters yields each character of s with its bytes, so that bytes which
// aren't UTF-8 can pass unchanged.
func characters(s string) func(yield func(rune, string) bool) {
	return func(yield func(rune, string) bool) {
		for s != "" {
			r, size := utf8.DecodeRuneInString(s)
			if !yield(r, s[:size]) {
				return
			}
			s = s[size:]
		}
	}
}

func upper(env *Env, v value.Value) (value.Value, error) {
	return changeCase(env, v.Text(), 'a', cases.Upper)
}

func lower(env *Env, v value.Value) (value.Value, error) {
	return changeCase(env, v.Text(), 'A', cases.Lower)
}

// changeCase flips the case of the ASCII letters that start at a, and leaves
// other text to Unicode's full rules, which are Java's: ß becomes SS.
func changeCase(env *Env, s string, a byte, caser func(language.Tag, ...cases.Option) cases.Caser) (value.Value, error) {
	b := append(env.Arena.Buffer(len(s)), s...)
	for i, c := range b {
		if c >= utf8.RuneSelf {
			return textResult(env, append(b[:0], caser(language.Und).String(s)...))
		}
		if c-a < 26 {
			b[i] ^= 0x20
		}
	}
	return textResult(env, b)
}

// initCap knows only ASCII words, as Flink's does.
func initCap(env *Env, v value.Value) (value.Value, error) {
	b := append(env.Arena.Buffer(len(v.Text())), v.Text()...)
	inWord := false
	for i, c := range b {
		letter := c|0x20-'a' < 26
		if letter && inWord {
			b[i] |= 0x20
		} else if letter {
			b[i] &^= 0x20
		}
		inWord = letter || c-'0' <= 9
	}
	return textResult(env, b)
}

func charLength(_ *Env, v value.Value) (value.Value, error) {
	return intResult(utf8.RuneCountInString(v.Text()))
}

func trimmer(cut func(s, characters string) string) compiler {
	return strict(func(_ *Env, args []value.Value) (value.Value, error) {
		if len(args) == 1 {
			return value.String(cut(args[0].Text(), " ")), nil
		}
		return value.String(cut(args[0].Text(), args[1].Text())), nil
	})
}

func trimSide(e *Expr, args []Eval) (Eval, error) {
	cut, err := keyword(e.Args[0], map[string]func(string, string) string{
		"BOTH": strings.Trim, "LEADING": strings.TrimLeft, "TRAILING": strings.TrimRight,
	})
	if err != nil {
		return nil, err
	}
	return trimmer(cut)(e, []Eval{args[2], args[1]})
}

// byteOffset returns where the n-th character of s starts, from 0, within bounds.
func byteOffset(s string, n int) int {
	for i := range s {
		if n <= 0 {
			return i
		}
		n--
	}
	return len(s)
}

func substring(_ *Env, args []value.Value) (value.Value, error) {
	s := args[0].Text()
	from := int(args[1].Int())
	length := intOr(args, 2, len(s))
	if length < 0 {
		return value.Null, nil
	}
	if from < 0 { // counts from the end
		from += utf8.RuneCountInString(s) + 1
		if from < 1 {
			return value.String(""), nil
		}
	}
	s = s[byteOffset(s, from-1):]
	return value.String(s[:byteOffset(s, length)]), nil
}

func left(_ *Env, v, n value.Value) (value.Value, error) {
	return value.String(v.Text()[:byteOffset(v.Text(), int(n.Int()))]), nil
}

func right(_ *Env, v, n value.Value) (value.Value, error) {
	s := v.Text()
	return value.String(s[byteOffset(s, utf8.RuneCountInString(s)-int(n.Int())):]), nil
}

func overlay(env *Env, args []value.Value) (value.Value, error) {
	s := args[0].Text()
	from := int(args[2].Int())
	start := byteOffset(s, from-1)
	if from < 1 || start == len(s) {
		return args[0], nil
	}
	rest := ""
	if length := intOr(args, 3, utf8.RuneCountInString(args[1].Text())); length > 0 {
		rest = s[start+byteOffset(s[start:], length):]
	}
	return concat(env, []value.Value{value.String(s[:start]), args[1], value.String(rest)})
}

func position(_ *Env, args []value.Value) (value.Value, error) {
	needle := args[0].Text()
	s := args[1].Text()
	if needle == "" {
		return intResult(1)
	}
	start := byteOffset(s, intOr(args, 2, 1)-1)
	at := strings.Index(s[start:], needle)
	if at < 0 {
		return intResult(0)
	}
	return intResult(utf8.RuneCountInString(s[:start+at]) + 1)
}

// nthPosition is INSTR(s, part, from[, nth]). A negative from counts from the end, and searches backwards.
func nthPosition(env *Env, args []value.Value) (value.Value, error) {
	s, part := args[0], args[1]
	from, nth := intOr(args, 2, 1), intOr(args, 3, 1)
	if nth < 1 {
		return value.Null, fmt.Errorf("INSTR can't find occurrence %d; count from 1", nth)
	}
	if from < 0 {
		backwards, _ := reverse(env, s) // neither is longer than it was
		partBackwards, _ := reverse(env, part)
		found := nthIndex(backwards.Text(), partBackwards.Text(), -from, nth)
		if found == 0 {
			return intResult(0)
		}
		return intResult(utf8.RuneCountInString(s.Text()) + 2 - found - utf8.RuneCountInString(part.Text()))
	}
	return intResult(nthIndex(s.Text(), part.Text(), from, nth))
}

// nthIndex returns the place of the nth occurrence that begins at a character or later, or 0.
func nthIndex(s, part string, from, nth int) int {
	if from == 0 || part == "" {
		return min(from, 1)
	}
	for start := byteOffset(s, from-1); ; nth-- {
		at := strings.Index(s[start:], part)
		if at < 0 {
			return 0
		}
		if nth == 1 {
			return utf8.RuneCountInString(s[:start+at]) + 1
		}
		start += at + byteOffset(s[start+at:], 1)
	}
}

func chosenType(args []*Expr) (value.Type, error) { return unify(args[1:]) }

// chosen is ELT(n, first, second, ...).
func chosen(env *Env, _ *Expr, args []value.Value) (value.Value, error) {
	return element(env, value.List(args[1:]), args[0])
}

func replace(env *Env, args []value.Value) (value.Value, error) {
	s := args[0].Text()
	old := args[1].Text()
	with := args[2].Text()
	size := len(s) + strings.Count(s, old)*(len(with)-len(old))
	if size > maxResult {
		return value.Null, errTooLong
	}
	if old == "" {
		return value.String(strings.ReplaceAll(s, old, with)), nil
	}
	b := env.Arena.Buffer(size)
	before := ""
	for part := range strings.SplitSeq(s, old) {
		b = append(append(b, before...), part...)
		before = with
	}
	return textResult(env, b)
}

func translate(env *Env, _ *Expr, args []value.Value) (value.Value, error) {
	if args[0].IsNull() {
		return value.Null, nil
	}
	from, to := args[1].Text(), args[2].Text()
	b := env.Arena.Buffer(len(args[0].Text()))
	for _, c := range characters(args[0].Text()) {
		if at := strings.Index(from, c); at >= 0 {
			c = to[byteOffset(to, utf8.RuneCountInString(from[:at])):]
			c = c[:byteOffset(c, 1)]
		}
		b = append(b, c...)
	}
	return textResult(env, b)
}

func repeat(env *Env, v, n value.Value) (value.Value, error) {
	size := int64(len(v.Text())) * max(n.Int(), 0)
	if size > maxResult {
		return value.Null, errTooLong
	}
	return textResult(env, appendCycled(env.Arena.Buffer(int(size)), v.Text(), int(size)))
}

// appendCycled appends the first size bytes of s, s, s, ...
func appendCycled(b []byte, s string, size int) []byte {
	for ; size > 0; size -= len(s) {
		b = append(b, s[:min(size, len(s))]...)
	}
	return b
}

func reverse(env *Env, v value.Value) (value.Value, error) {
	end := len(v.Text())
	b := env.Arena.Buffer(end)[:end]
	for _, c := range characters(v.Text()) {
		end -= copy(b[end-len(c):], c)
	}
	return textResult(env, b)
}

func pad(before bool) compiler {
	return strict(func(env *Env, args []value.Value) (value.Value, error) {
		s := args[0].Text()
		length := int(args[1].Int())
		filler := args[2].Text()
		if length < 0 || filler == "" {
			return value.Null, nil
		}
		s = s[:byteOffset(s, length)]
		missing := length - utf8.RuneCountInString(s)
		cycle := utf8.RuneCountInString(filler)
		size := missing/cycle*len(filler) + byteOffset(filler, missing%cycle)
		if size+len(s) > maxResult {
			return value.Null, errTooLong
		}
		b := env.Arena.Buffer(size + len(s))
		if before {
			return textResult(env, append(appendCycled(b, filler, size), s...))
		}
		return textResult(env, appendCycled(append(b, s...), filler, size))
	})
}

// splitIndex counts from 0. An empty string has no parts.
func splitIndex(_ *Env, args []value.Value) (value.Value, error) {
	s := args[0].Text()
	separator := args[1].Text()
	index := args[2].Int()
	if separator == "" {
		separator = " "
	}
	for more := s != ""; more && index >= 0; index-- {
		var part string
		part, s, more = strings.Cut(s, separator)
		if index == 0 {
			return value.String(part), nil
		}
	}
	return value.Null, nil
}

func split(env *Env, v, separator value.Value) (value.Value, error) {
	if v.Text() == "" {
		return value.List(nil), nil
	}
	items, err := newItems(env, strings.Count(v.Text(), separator.Text())+1)
	if err != nil {
		return value.Null, err
	}
	for part := range strings.SplitSeq(v.Text(), separator.Text()) {
		items = append(items, value.String(part))
	}
	return value.List(items), nil
}

func textTest(holds func(a, b string) bool) compiler {
	return binary(func(_ *Env, a, b value.Value) (value.Value, error) { return value.Bool(holds(a.Text(), b.Text())), nil })
}

// textIs is FALSE for NULL.
func textIs(holds func(string) bool) compiler {
	return predicate(func(v value.Value) bool { return holds(v.Text()) }, true)
}

func consistsOf(class func(rune) bool) func(string) bool {
	return func(s string) bool { return s != "" && strings.TrimFunc(s, class) == "" }
}
