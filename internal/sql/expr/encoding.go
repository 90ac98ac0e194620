package expr

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/google/uuid"

	"pgweir/internal/sql/value"
)

var encodings = []declaration{
	digest("MD5", md5.New), digest("SHA1", sha1.New),
	digest("SHA224", sha256.New224), digest("SHA256", sha256.New),
	digest("SHA384", sha512.New384), digest("SHA512", sha512.New),
	declare("SHA2", takes(value.StringType, textOrBytes, constantInteger), sha2),
	declare("HASH_CODE", takes(value.IntType, text), unary(hashCode)),
	declare("UUID", takes(value.StringType), strict(func(*Env, []value.Value) (value.Value, error) {
		return value.String(uuid.NewString()), nil
	})).asVolatile(),
	declare("ASCII", takes(value.IntType, text), unary(ascii)),
	declare("CHR", takes(value.StringType, anyInteger), unary(chr)),
	declare("BIN", takes(value.StringType, anyInteger), inBase(2)),
	declare("HEX", takes(value.StringType, anyInteger), inBase(16)),
	declare("HEX", takes(value.StringType, textOrBytes), unary(func(env *Env, v value.Value) (value.Value, error) {
		return textResult(env, fmt.Appendf(env.Arena.Buffer(2*len(v.Text())), "%X", v.Text()))
	})),
	declare("UNHEX", takes(value.BytesType, text), unary(unhex)),
	declare("TO_BASE64", takes(value.StringType, textOrBytes), unary(func(env *Env, v value.Value) (value.Value, error) {
		return textResult(env, base64.StdEncoding.AppendEncode(env.Arena.Buffer(2*len(v.Text())), []byte(v.Text())))
	})),
	declare("FROM_BASE64", takes(value.StringType, textOrBytes), unary(fromBase64)),
	declare("ENCODE", takes(value.BytesType, text, constantText), utf8Only),
	declare("DECODE", takes(value.StringType, textOrBytes, constantText), utf8Only),
	declare("URL_ENCODE", takes(value.StringType, text), unary(func(env *Env, v value.Value) (value.Value, error) {
		return textResult(env, append(env.Arena.Buffer(0), javaURLEscapes.Replace(url.QueryEscape(v.Text()))...))
	})),
	declare("URL_DECODE", takes(value.StringType, text), unary(func(_ *Env, v value.Value) (value.Value, error) {
		s, err := url.QueryUnescape(v.Text())
		return orNull(value.String(s), err == nil)
	})),
	declare("PARSE_URL", takes(value.StringType, text, text, optional(text)), strict(parseURL)),
}

var javaURLEscapes = strings.NewReplacer("%2A", "*", "~", "%7E")

// orNull is the result of a function that gives NULL for input it can't use.
func orNull(v value.Value, ok bool) (value.Value, error) {
	if !ok {
		return value.Null, nil
	}
	return v, nil
}

func digest(name string, algorithm func() hash.Hash) declaration {
	return declare(name, takes(value.StringType, textOrBytes), hashing(algorithm))
}

func hashing(algorithm func() hash.Hash) compiler {
	return unary(func(env *Env, v value.Value) (value.Value, error) {
		h := algorithm()
		scratch := append(env.Arena.Buffer(len(v.Text())+3*h.Size()), v.Text()...)
		h.Write(scratch)
		sum := h.Sum(scratch[2*h.Size() : 2*h.Size()]) // behind where its digits go
		return textResult(env, hex.AppendEncode(scratch[:0], sum))
	})
}

func sha2(e *Expr, args []Eval) (Eval, error) {
	algorithm, ok := map[int64]func() hash.Hash{
		224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New,
	}[e.Args[1].Value.Int()]
	if !ok {
		return nil, errors.New("choose a length of 224, 256, 384 or 512")
	}
	return hashing(algorithm)(e, args)
}

// hashCode is the absolute value of Java's String.hashCode.
func hashCode(_ *Env, v value.Value) (value.Value, error) {
	var h int32
	for _, r := range v.Text() {
		if r > math.MaxUint16 {
			var high rune
			high, r = utf16.EncodeRune(r)
			h = 31*h + high
		}
		h = 31*h + r
	}
	return value.Int(int64(max(h, -h))), nil
}

// ascii is the first byte, signed as Java's are.
func ascii(_ *Env, v value.Value) (value.Value, error) {
	if v.Text() == "" {
		return intResult(0)
	}
	return intResult(int(int8(v.Text()[0])))
}

func chr(_ *Env, v value.Value) (value.Value, error) {
	if v.Wide().Sign() < 0 {
		return value.String(""), nil
	}
	return value.String(string(rune(v.Int() & 0xFF))), nil
}

func inBase(base int) compiler {
	return typed(func(_ *Env, e *Expr, args []value.Value) (value.Value, error) {
		if args[0].IsWide() {
			return value.Null, fmt.Errorf("%s has more than 64 bits", describeCall(e, args...))
		}
		return value.String(strings.ToUpper(strconv.FormatUint(uint64(args[0].Int()), base))), nil
	})
}

func unhex(_ *Env, v value.Value) (value.Value, error) {
	odd := len(v.Text()) % 2 // Flink reads an odd first digit as a zero byte
	b, err := hex.DecodeString(strings.Repeat("0", odd) + v.Text())
	if err == nil {
		clear(b[:odd])
	}
	return orNull(value.Bytes(b), err == nil)
}

func fromBase64(env *Env, v value.Value) (value.Value, error) {
	b, err := base64.RawStdEncoding.AppendDecode(env.Arena.Buffer(len(v.Text())), []byte(strings.TrimRight(v.Text(), "=")))
	if err != nil {
		return value.Null, fmt.Errorf("%s is not base64: %w", quote(v.Text()), err)
	}
	return textResult(env, b)
}

func utf8Only(e *Expr, args []Eval) (Eval, error) {
	if charset := strings.ToUpper(e.Args[1].Value.Text()); charset != "UTF-8" && charset != "UTF8" {
		return nil, fmt.Errorf("the character set %s is not supported; use 'UTF-8'", quote(charset))
	}
	return args[0], nil
}

// urlSyntax splits a URL without decoding or judging its parts, which net/url
// would do and Java does not.
var urlSyntax = regexp.MustCompile(`(?s)^(?P<PROTOCOL>[a-zA-Z][a-zA-Z0-9+.-]*):` +
	`(?://(?P<AUTHORITY>(?:(?P<USERINFO>[^/?#@]*)@)?(?P<HOST>\[[^/?#\]]*\]|[^/?#:]*)[^/?#]*))?` +
	`(?P<FILE>(?P<PATH>[^?#]*)(?:\?(?P<QUERY>[^#]*))?)(?:#(?P<REF>.*))?$`)

// javaSchemes are those of the URLs that Java, and so Flink, can read.
var javaSchemes = []string{"http", "https", "ftp", "file", "jar", "jmod", "jrt", "mailto"}

func parseURL(env *Env, args []value.Value) (value.Value, error) {
	s := javaTrim(args[0].Text())
	name := args[1].Text()
	if scheme, _, _ := strings.Cut(s, ":"); !slices.Contains(javaSchemes, strings.ToLower(scheme)) {
		return value.Null, nil
	}
	part := matchGroup(s, urlSyntax.FindStringSubmatchIndex(s), urlSyntax.SubexpIndex(name))
	switch {
	case len(args) == 2 && name == "PROTOCOL" && !part.IsNull():
		return lower(env, part)
	case len(args) == 2:
		return part, nil
	case name == "QUERY":
		for pair := range strings.SplitSeq(part.Text(), "&") {
			if key, found, ok := strings.Cut(pair, "="); ok && key == args[2].Text() {
				return value.String(found), nil
			}
		}
	}
	return value.Null, nil
}
