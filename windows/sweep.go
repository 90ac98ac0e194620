package windows

// Accumulator combines the partial aggregates of numbered slices, in numbered
// registers that start empty.
type Accumulator interface {
	Clear(register int)
	AddSlice(register, slice int)
	AddRegister(register, other int)
}

// Slider gives the totals of windows that move forward over one key's slices.
// Each slice is combined about twice, however many windows hold it, and never
// subtracted, so it works for MIN and loses no precision in sums.
//
// The slices from the window's start to split have their totals up to split in
// registers of their own; those after split are in one running total.
type Slider struct {
	Accumulator
	split, next int
}

// The registers that don't belong to a slice.
const (
	Total = iota // where Slide leaves a window's total
	running
	firstSuffix
)

// Registers is how many registers a Slider needs for so many slices.
func Registers(slices int) int { return firstSuffix + slices }

// Reset starts again, for another key.
func (s *Slider) Reset() {
	s.split = 0
	s.next = 0
	s.Clear(running)
}

// Slide puts the total of the slices from first up to end in the register Total.
// Neither bound may be less than in the call before.
func (s *Slider) Slide(first, end int) {
	if first > s.split {
		for i := end - 1; i >= first; i-- {
			s.Clear(firstSuffix + i)
			s.AddSlice(firstSuffix+i, i)
			if i+1 < end {
				s.AddRegister(firstSuffix+i, firstSuffix+i+1)
			}
		}
		s.split = end
		s.next = end
		s.Clear(running)
	}
	for ; s.next < end; s.next++ {
		s.AddSlice(running, s.next)
	}
	s.Clear(Total)
	if first < s.split {
		s.AddRegister(Total, firstSuffix+first)
	}
	s.AddRegister(Total, running)
}
