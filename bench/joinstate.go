package main

import (
	"cmp"
	"errors"
	"fmt"
)

// ordersAndPayments begin with so many orders. Then every other event is an order, and the
// rest each pay for any order so far, however old.
func ordersAndPayments(unpaid int) dataset {
	return dataset{open: func() messages {
		random := newRandom()
		return func(i int) []byte {
			further := max(i-unpaid, 0)
			order := i - further/2
			isPayment := further%2 == 1
			if isPayment {
				order = random.IntN(order)
			}
			return fmt.Appendf(nil, `{"is_payment":%t,"order_id":%d,"amount":%d}`, isPayment, order, random.IntN(10_000))
		}
	}}
}

// joinState times a join that starts empty, and one that starts beside many stored rows. -events sets
// how many. Storing them is slow, so this runs once.
func (b *bench) joinState() (findings []finding, err error) {
	largest := cmp.Or(b.events, 50*million)
	var base sample
	for _, rows := range []int{0, largest} {
		s, err := b.joinBeside(rows, largest/25)
		if err != nil {
			return findings, err
		}
		base = cmp.Or(base, s)
		findings = append(findings, finding{fmt.Sprintf("beside %s stored rows", count(rows)), s.against(base)})
	}
	return findings, nil
}

// joinBeside has a join store some rows, and times a second run of it over further events.
func (b *bench) joinBeside(rows, events int) (s sample, err error) {
	pgweir, err := b.pgweir()
	if err != nil {
		return s, err
	}
	const topic = topicPrefix + "join-state"
	w := workload{job: "features/paid_orders", data: ordersAndPayments(rows)}
	if err := b.createTopic(topic, defaultPartitions); err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, b.deleteTopics(topic)) }()
	db, err := b.freshDatabase(pgweir, w)
	if err != nil {
		return s, err
	}
	defer db.close()

	if err := b.fill(topic, defaultPartitions, w.data, 0, rows); err != nil {
		return s, err
	}
	if _, err := b.timeWhole(pgweir, w, topic, db); err != nil {
		return s, err
	}
	if err := db.settle(b.ctx); err != nil {
		return s, err
	}
	if err := b.fill(topic, defaultPartitions, w.data, rows, rows+events); err != nil {
		return s, err
	}
	p, err := b.launch(pgweir, w, topic, db, false)
	if err != nil {
		return s, err
	}
	defer p.stop()
	return b.timeRun(p, events)
}
