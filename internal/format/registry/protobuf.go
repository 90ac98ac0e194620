package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/reflect/protoreflect"

	"pgweir/internal/format/protoschema"
)

// ErrNotProtobuf means that an id stands for an Avro or JSON schema.
var ErrNotProtobuf = errors.New("it is not a Protobuf schema")

var protobufLanguage = &language{name: "PROTOBUF", errOther: ErrNotProtobuf, parse: parseProtobuf}

// Protobuf returns the schema with an id. ErrNotFound and ErrNotProtobuf are a
// message's fault; other errors need a person.
func (c *Client) Protobuf(ctx context.Context, id int32, log *slog.Logger) (protoreflect.FileDescriptor, error) {
	found := c.lookUp(ctx, question{id, protobufLanguage}, log)
	return found.protobuf, found.err
}

func parseProtobuf(text string, references []reference) answer {
	imports := map[string]string{}
	for _, referred := range references {
		imports[referred.name] = referred.text
	}
	file, err := protoschema.Compile(text, imports)
	if err != nil {
		return answer{err: fmt.Errorf("parse the registry's schema: %w", err)}
	}
	return answer{protobuf: file}
}

// RegisterProtobuf is Register for a Protobuf schema.
func (c *Client) RegisterProtobuf(ctx context.Context, subject, schema string, log *slog.Logger) (int32, error) {
	return c.register(ctx, subject, sr.Schema{Schema: schema, Type: sr.TypeProtobuf}, log)
}
