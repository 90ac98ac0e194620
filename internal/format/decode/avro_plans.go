package decode

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"

	"pgweir/internal/format/registry"
)

const (
	avroHeader = 5   // a zero byte and the schema's id
	maxPlans   = 256 // schemas that one decoder keeps bound
)

func isAvro(message []byte) bool { return len(message) >= avroHeader && message[0] == 0 }

func schemaID(message []byte) int32 { return int32(binary.BigEndian.Uint32(message[1:])) }

// avroPlans keeps, for each schema that has written a message, a plan of how to read it.
type avroPlans[Plan any] struct {
	options AvroOptions
	log     *slog.Logger
	// bind makes a plan. The table's own schema is nil unless its options give one.
	bind func(written, own *avroType) (Plan, error)

	byID   map[int32]Plan
	lastID int32
	last   Plan
}

func newAvroPlans[Plan any](options AvroOptions, log *slog.Logger, bind func(written, own *avroType) (Plan, error)) *avroPlans[Plan] {
	return &avroPlans[Plan]{options: options, log: log, bind: bind, byID: map[int32]Plan{}}
}

// find returns the plan for a message. It may wait for the registry.
func (p *avroPlans[Plan]) find(ctx context.Context, message []byte) (plan Plan, err error) {
	if !isAvro(message) {
		return plan, malformed("the message is not Confluent's Avro, which begins with a zero byte and a schema id: %s", excerpt(asString(message)))
	}
	id := schemaID(message)
	if id == p.lastID && len(p.byID) > 0 {
		return p.last, nil
	}
	plan, known := p.byID[id]
	if !known {
		plan, err = p.build(ctx, id)
	}
	switch {
	case errors.Is(err, registry.ErrNotFound), errors.Is(err, registry.ErrNotAvro):
		return plan, malformed("schema id %d: %v", id, err)
	case err != nil:
		return plan, fmt.Errorf("schema id %d: %w", id, err)
	case len(p.byID) >= maxPlans:
		clear(p.byID)
	}
	p.byID[id] = plan
	p.lastID = id
	p.last = plan
	return plan, nil
}

func (p *avroPlans[Plan]) build(ctx context.Context, id int32) (plan Plan, err error) {
	schema, err := p.options.Registry.Schema(ctx, id, p.log)
	if err != nil {
		return plan, err
	}
	written, err := resolveAvro(schema)
	if err != nil {
		return plan, err
	}
	var own *avroType
	if p.options.Schema != nil {
		own, err = resolveAvro(p.options.Schema)
		if err != nil {
			return plan, err
		}
	}
	return p.bind(written, own)
}
