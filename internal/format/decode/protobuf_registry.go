package decode

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"

	"google.golang.org/protobuf/reflect/protoreflect"

	"pgweir/internal/format/registry"
)

// protobufHeader is the start of a message in Confluent's framing: a zero byte, the schema's id,
// and the path to the message's type within the schema. The path is a count and that many
// positions, or a single zero for the first type.
type protobufHeader []byte

func cutProtobufHeader(message []byte) (header protobufHeader, body []byte, err error) {
	if !isAvro(message) {
		return nil, nil, malformed("the message is not Confluent's Protobuf, which begins with a zero byte and a schema id: %s", excerpt(asString(message)))
	}
	count, size := binary.Varint(message[avroHeader:])
	end := avroHeader + size
	for i := int64(0); i < count && size > 0; i++ {
		_, size = binary.Varint(message[end:])
		end += size
	}
	if size <= 0 || count < 0 {
		return nil, nil, malformed("malformed Protobuf: the message doesn't say which type of schema %d it is", schemaID(message))
	}
	return message[:end], message[end:], nil
}

// messageType returns the type that the header names. It may wait for the registry.
func (h protobufHeader) messageType(ctx context.Context, client *registry.Client, log *slog.Logger) (protoreflect.MessageDescriptor, error) {
	id := schemaID(h)
	file, err := client.Protobuf(ctx, id, log)
	if errors.Is(err, registry.ErrNotFound) || errors.Is(err, registry.ErrNotProtobuf) {
		return nil, malformed("schema id %d: %v", id, err)
	} else if err != nil {
		return nil, fmt.Errorf("schema id %d: %w", id, err)
	}
	count, size := binary.Varint(h[avroHeader:])
	path := h[avroHeader+size:]
	var message protoreflect.MessageDescriptor
	choices := file.Messages()
	for range max(count, 1) {
		position, size := binary.Varint(path) // 0 if the path is empty
		path = path[size:]
		if position < 0 || position >= int64(choices.Len()) {
			return nil, malformed("schema id %d has no message of the type that the header names", id)
		}
		message = choices.Get(int(position))
		choices = message.Messages()
	}
	return message, nil
}

// registryProtobufReader reads Protobuf in Confluent's framing, each message by the schema that wrote it.
type registryProtobufReader struct {
	protobufReader
	part    *Part
	targets []target
	log     *slog.Logger

	plans      map[string]*protoPlan // by header
	lastHeader []byte                // that of the reader's plan
}

func (r *registryProtobufReader) decode(ctx context.Context, message []byte, out *Rows) error {
	if r.lastHeader == nil || !bytes.HasPrefix(message, r.lastHeader) {
		if err := r.choosePlan(ctx, message); err != nil {
			return err
		}
	}
	return r.protobufReader.decode(ctx, message[len(r.lastHeader):], out)
}

func (r *registryProtobufReader) choosePlan(ctx context.Context, message []byte) error {
	header, _, err := cutProtobufHeader(message)
	if err != nil {
		return err
	}
	plan := r.plans[string(header)]
	if plan == nil {
		written, err := header.messageType(ctx, r.part.Protobuf.Registry, r.log)
		if err != nil {
			return err
		}
		if len(r.plans) >= maxPlans {
			clear(r.plans)
		}
		plan = r.part.bindProtobuf(written, r.targets)
		r.plans[string(header)] = plan
	}
	r.plan = plan
	r.lastHeader = append(r.lastHeader[:0], header...)
	return nil
}
