package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// Nexmark's events come in rounds: a person, three auctions, and then bids.
const (
	eventsInRound   = 50
	auctionsInRound = 3

	firstID        = 1000
	activePeople   = 1000
	activeAuctions = 100
	// idsAhead is how many people or auctions that don't exist yet an event may name.
	idsAhead = 10
	// hotFor is how many new people or auctions it takes for another to become the hot one.
	hotFor = 100

	firstCategory = 10
	categories    = 5
	coldChannels  = 10_000

	// The paddings bring the values of a person, an auction and a bid to about 200, 500 and 100 bytes, not counting a bid's channel and URL.
	personPadding  = 130
	auctionPadding = 390
	bidPadding     = 68

	timestampLayout = "2006-01-02 15:04:05.000"
)

var (
	hotChannels = []string{"Google", "Facebook", "Baidu", "Apple"}
	cities      = []string{"Tucson", "Fresno", "Boise", "Eugene", "Tacoma", "Laramie", "Bend", "Kent"}
	states      = []string{"AZ", "CA", "ID", "OR", "WA", "WY"}
)

// auctionEvents are a millisecond apart. No two have one time, so no query's answer hangs on a tie.
var auctionEvents = auctionData("auctions", time.Millisecond)

func auctionData(name string, pace time.Duration) dataset {
	return dataset{name: name, open: func() messages { return newAuctionSite(pace).event }}
}

// An auctionSite makes Nexmark's events.
type auctionSite struct {
	pace     time.Duration
	random   *rand.Rand
	letters  []byte    // all random text is cut from these
	channels []channel // the hot ones first
}

// A channel is where a bid comes from.
type channel struct{ name, url string }

func newAuctionSite(pace time.Duration) *auctionSite {
	s := &auctionSite{pace: pace, random: newRandom(), letters: make([]byte, 1<<20)}
	for i := range s.letters {
		s.letters[i] = byte('a' + s.random.IntN(26))
	}
	for _, name := range hotChannels {
		s.channels = append(s.channels, channel{name, s.url()})
	}
	for id := range coldChannels {
		url := s.url()
		if id%10 != 0 {
			url += fmt.Sprint("&channel_id=", id)
		}
		s.channels = append(s.channels, channel{fmt.Sprint("channel-", id), url})
	}
	return s
}

func (s *auctionSite) event(i int) []byte {
	round := i / eventsInRound
	place := i % eventsInRound
	at := firstEvent.Add(time.Duration(i) * s.pace)
	switch {
	case place == 0:
		return s.person(round, at)
	case place <= auctionsInRound:
		return s.auction(round*auctionsInRound+place-1, round, at)
	default:
		return s.bid((round+1)*auctionsInRound-1, round, at)
	}
}

func (s *auctionSite) person(number int, at time.Time) []byte {
	return fmt.Appendf(nil, `{"kind":0,"person":{"id":%d,"name":"%s %s","email":"%s@%s.example","card":"%016d","city":"%s","state":"%s",`+
		`"ts":"%s","extra":"%s"},"auction":null,"bid":null}`,
		firstID+number, s.text(5), s.text(6), s.text(6), s.text(4), s.random.Int64N(1e16),
		cities[s.random.IntN(len(cities))], states[s.random.IntN(len(states))], at.Format(timestampLayout), s.text(personPadding))
}

func (s *auctionSite) auction(number, lastPerson int, at time.Time) []byte {
	seller := hot(lastPerson)
	if s.random.IntN(4) == 0 {
		seller = s.recent(lastPerson, activePeople)
	}
	// An auction lasts about as long as it takes for all the active ones to open.
	meanLength := activeAuctions * eventsInRound / auctionsInRound * s.pace
	expires := at.Add(time.Millisecond + time.Duration(s.random.Int64N(int64(2*meanLength))))
	firstBid := s.price()
	return fmt.Appendf(nil, `{"kind":1,"person":null,"auction":{"id":%d,"item":"%s","description":"%s","first_bid":%d,"reserve":%d,`+
		`"ts":"%s","expires":"%s","seller":%d,"category":%d,"extra":"%s"},"bid":null}`,
		firstID+number, s.text(12), s.text(50), firstBid, firstBid+s.price(), at.Format(timestampLayout), expires.Format(timestampLayout),
		firstID+seller, firstCategory+s.random.IntN(categories), s.text(auctionPadding))
}

func (s *auctionSite) bid(lastAuction, lastPerson int, at time.Time) []byte {
	auction := hot(lastAuction)
	if s.random.IntN(2) == 0 {
		auction = s.recent(lastAuction, activeAuctions)
	}
	bidder := hot(lastPerson) + 1 // not the hot seller
	if s.random.IntN(4) == 0 {
		bidder = s.recent(lastPerson, activePeople)
	}
	from := s.channels[s.random.IntN(len(hotChannels))]
	if s.random.IntN(2) == 0 {
		from = s.channels[len(hotChannels)+s.random.IntN(coldChannels)]
	}
	return fmt.Appendf(make([]byte, 0, 320), `{"kind":2,"person":null,"auction":null,"bid":{"auction":%d,"bidder":%d,"price":%d,`+
		`"channel":"%s","url":"%s","ts":"%s","extra":"%s"}}`,
		firstID+auction, firstID+bidder, s.price(), from.name, from.url, at.Format(timestampLayout), s.text(bidPadding))
}

// hot returns the number of the hot person or auction, given that of the last.
func hot(last int) int { return last / hotFor * hotFor }

// recent picks one of the last so many people or auctions, or one of the next few.
func (s *auctionSite) recent(last, active int) int {
	oldest := max(last+1-active, 0)
	return oldest + s.random.IntN(last+1-oldest+idsAhead)
}

// price is log-uniform, from a hundred cents to a hundred million.
func (s *auctionSite) price() int64 {
	return int64(math.Round(100 * math.Pow(10, 6*s.random.Float64())))
}

// text returns random letters, within a fifth of the given number.
func (s *auctionSite) text(about int) []byte {
	length := about - about/5 + s.random.IntN(2*(about/5)+1)
	start := s.random.IntN(len(s.letters) - length)
	return s.letters[start : start+length]
}

func (s *auctionSite) url() string {
	return fmt.Sprintf("https://www.example.com/%s/%s/%s/item.htm?query=1", s.text(4), s.text(4), s.text(4))
}
