package replication

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/retry"
	"pgweir/pgstate/slotstore"
)

const identify = `SELECT system_identifier::text, current_database() FROM pg_control_system()`

// ErrSlotLost means that a slot is gone, or that the server has deleted log which
// the slot had not delivered.
var ErrSlotLost = errors.New("it has been dropped, lost in a failover, or has passed max_slot_wal_keep_size")

// Request describes a slot that a job needs.
type Request struct {
	Purpose, Name string
	// NamedPublication is one that exists already. If it is empty, the slot gets its own,
	// and Tables is the rest of CREATE PUBLICATION.
	NamedPublication, Tables string
}

// Provide makes a slot and its publication, unless the job has done so before, and
// returns the record of it. The record is written first, so no crash leaves a slot that
// reset doesn't know of.
func (s *Server) Provide(ctx context.Context, conn *pgx.Conn, store *slotstore.Store, waiter *Waiter, request Request) (slotstore.Slot, error) {
	// The lock goes with the connection, which the caller closes.
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtextextended('pgweir slot ' || $1, 0))`, request.Name); err != nil {
		return slotstore.Slot{}, err
	}
	slot, err := store.ReadSlot(ctx, request.Purpose)
	if err != nil {
		return slot, err
	}
	if err := Scan(ctx, conn, identify, nil, &slot.SystemID, &slot.Database); err != nil {
		return slot, err
	}
	host := net.JoinHostPort(s.config.Host, strconv.Itoa(int(s.config.Port)))
	slot.Address = (&url.URL{Scheme: "postgres", User: url.User(s.config.User), Host: host, Path: "/" + slot.Database}).String()
	if slot.Ready {
		return slot, nil
	}
	if slot.Name != "" { // an earlier attempt was cut short, or the slot has been abandoned
		if err := drop(ctx, conn, slot); err != nil {
			return slot, err
		}
	}
	slot.Name = request.Name
	slot.NamedPublication = request.NamedPublication
	if err := checkUnused(ctx, conn, slot); err != nil {
		return slot, err
	}
	if err := store.WriteSlot(ctx, slot); err != nil {
		return slot, err
	}
	if err := create(ctx, conn, waiter, slot, request.Tables); err != nil {
		return slot, err
	}
	slot.Ready = true
	err = store.WriteSlot(ctx, slot)
	if IsStop(err) { // a reset has come and gone meanwhile
		err = errors.Join(err, drop(ctx, conn, slot))
	}
	return slot, err
}

// checkUnused keeps a job from reading, and later dropping, what is another's.
func checkUnused(ctx context.Context, conn *pgx.Conn, slot slotstore.Slot) error {
	var taken bool
	err := Scan(ctx, conn, `SELECT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = $1::text)
		OR $2 = '' AND EXISTS (SELECT FROM pg_publication WHERE pubname = $1::text)`, []any{slot.Name, slot.NamedPublication}, &taken)
	if taken {
		return Stop("the server has a replication slot or a publication named %q that this job didn't make; "+
			"choose another 'slot.name', or leave the option out", slot.Name)
	}
	return err
}

// create makes the publication first, since a slot can't decode from before it.
func create(ctx context.Context, conn *pgx.Conn, waiter *Waiter, slot slotstore.Slot, tables string) error {
	if slot.NamedPublication == "" {
		if _, err := conn.Exec(ctx, "CREATE PUBLICATION "+ident(slot.Name)+" "+tables); err != nil {
			return err
		}
	}
	defer waiter.whileCreating()()
	_, err := conn.Exec(ctx, `SELECT pg_create_logical_replication_slot($1, 'pgoutput')`, slot.Name)
	return err
}

// drop removes a slot and its own publication if they exist, and ends a reader of the slot.
func drop(ctx context.Context, conn *pgx.Conn, slot slotstore.Slot) error {
	const ours = ` FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database()`
	ctx, cancel := context.WithTimeout(ctx, 2*CallTimeout)
	defer cancel()
	for {
		_, err := conn.Exec(ctx, `SELECT pg_drop_replication_slot(slot_name)`+ours, slot.Name)
		if err == nil && slot.NamedPublication == "" {
			return DropPublication(ctx, conn, slot.Name)
		}
		if !InUse(err) {
			return err
		}
		// Another role's reader can't be ended, but soon stops by itself.
		if _, err := conn.Exec(ctx, `SELECT pg_terminate_backend(active_pid)`+ours, slot.Name); err != nil && !hasCode(err, codeForbidden) {
			return err
		}
		if retry.Sleep(ctx, 20*time.Millisecond) != nil {
			return err
		}
	}
}

// ProvideEmptyPublication makes a publication of no table, unless it exists. A slot
// that is read only for its messages still has to name one.
func ProvideEmptyPublication(ctx context.Context, conn *pgx.Conn, name string) error {
	var exists bool
	if err := Scan(ctx, conn, `SELECT EXISTS (SELECT FROM pg_publication WHERE pubname = $1)`, []any{name}, &exists); err != nil || exists {
		return err
	}
	if _, err := conn.Exec(ctx, "CREATE PUBLICATION "+ident(name)); !hasCode(err, codeExists, codeDuplicate) {
		return err
	}
	return nil
}

// DropPublication removes a publication if it exists.
func DropPublication(ctx context.Context, conn *pgx.Conn, name string) error {
	_, err := conn.Exec(ctx, "DROP PUBLICATION IF EXISTS "+ident(name))
	return err
}

// Drop removes a job's slot and its publication. It tries each URL in turn, with the
// slot's database for its own, until one leads to the server that has the slot.
func Drop(ctx context.Context, slot slotstore.Slot, urls ...string) (err error) {
	for _, address := range urls {
		var server *Server
		server, err = NewServer(address)
		if err != nil {
			continue
		}
		server.config.Database = slot.Database
		arrived := false
		err = server.Visit(ctx, func(conn *pgx.Conn) error {
			var system string
			if err := Scan(ctx, conn, identify, nil, &system, nil); err != nil {
				return err
			}
			arrived = system == slot.SystemID
			if !arrived {
				return fmt.Errorf("%s is not the server that has the slot", server.config.Host)
			}
			return drop(ctx, conn, slot)
		})
		if arrived {
			break
		}
	}
	return err
}

// Confirmed returns the position up to which a slot has been acknowledged, or
// ErrSlotLost.
func Confirmed(ctx context.Context, conn *pgx.Conn, slot string) (position LSN, err error) {
	err = Scan(ctx, conn, `SELECT confirmed_flush_lsn::text FROM pg_replication_slots
		WHERE slot_name = $1 AND database = current_database() AND wal_status IS DISTINCT FROM 'lost'`, []any{slot}, &position)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrSlotLost
	}
	return position, err
}
