// Package protoschema compiles Protobuf schemas, from files or from a registry's text, and
// relates their messages and fields to tables and columns.
package protoschema

import (
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// builtin has the files that a schema registry takes for known, and so doesn't list as references.
//
//go:embed builtin
var builtin embed.FS

func compile(name string, own protocompile.Resolver) (protoreflect.FileDescriptor, error) {
	known := &protocompile.SourceResolver{Accessor: func(name string) (io.ReadCloser, error) { return builtin.Open(path.Join("builtin", name)) }}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(protocompile.CompositeResolver{own, known})}
	files, err := compiler.Compile(context.Background(), name)
	if err != nil {
		return nil, err
	}
	return files[0], nil
}

// Compile compiles the text of a schema. The imports are the texts of other files, by their names.
func Compile(text string, imports map[string]string) (protoreflect.FileDescriptor, error) {
	const own = "<schema>"
	return compile(own, &protocompile.SourceResolver{Accessor: func(name string) (io.ReadCloser, error) {
		source, found := imports[name]
		if name == own {
			source = text
		} else if !found {
			return nil, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
		}
		return io.NopCloser(strings.NewReader(source)), nil
	}})
}

// loaded keeps each file as it was first read, so that a running job has one version of it.
var loaded sync.Map

// Load compiles a .proto file. Its imports are looked for beside it, and then in the folders.
func Load(file string, folders []string) (protoreflect.FileDescriptor, error) {
	key := fmt.Sprintf("%q %q", file, folders)
	if known, found := loaded.Load(key); found {
		return known.(protoreflect.FileDescriptor), nil
	}
	compiled, err := compile(filepath.Base(file), &protocompile.SourceResolver{ImportPaths: append([]string{filepath.Dir(file)}, folders...)})
	if err == nil {
		loaded.Store(key, compiled)
	}
	return compiled, err
}

// Messages lists a file's messages, with those declared inside others.
func Messages(file protoreflect.FileDescriptor) []protoreflect.MessageDescriptor {
	return appendMessages(nil, file.Messages())
}

func appendMessages(list []protoreflect.MessageDescriptor, messages protoreflect.MessageDescriptors) []protoreflect.MessageDescriptor {
	for i := range messages.Len() {
		if message := messages.Get(i); !message.IsMapEntry() {
			list = appendMessages(append(list, message), message.Messages())
		}
	}
	return list
}

// Find returns the message that has a Protobuf name, or whose generated Java class has it, or nil.
// A class' package and outer class are options of the file, so only the end of the name counts.
func Find(file protoreflect.FileDescriptor, name string) (found protoreflect.MessageDescriptor) {
	dotted := "." + strings.ReplaceAll(name, "$", ".")
	for _, message := range Messages(file) {
		withinFile := strings.TrimPrefix(string(message.FullName()), string(file.Package())+".")
		if strings.HasSuffix(dotted, "."+withinFile) && (found == nil || len(message.FullName()) > len(found.FullName())) {
			found = message
		}
	}
	return found
}

// Field returns the field that holds a column, or nil: the one of that name, else the one that has
// it in JSON or in another case and is not itself the name of one of the declared columns.
func Field(message protoreflect.MessageDescriptor, column string, declared []string) protoreflect.FieldDescriptor {
	fields := message.Fields()
	if exact := fields.ByName(protoreflect.Name(column)); exact != nil {
		return exact
	}
	for i := range fields.Len() {
		field := fields.Get(i)
		name := string(field.Name())
		if (field.JSONName() == column || strings.EqualFold(name, column)) && !slices.Contains(declared, name) {
			return field
		}
	}
	return nil
}

// FieldNames lists the names of a message's fields.
func FieldNames(message protoreflect.MessageDescriptor) []string {
	names := make([]string, message.Fields().Len())
	for i := range names {
		names[i] = string(message.Fields().Get(i).Name())
	}
	return names
}
