package source

import "github.com/cespare/xxhash/v2"

// Landmark identifies one record of a partition. A log that has another record at that
// offset is not the log that was read. The zero Landmark is no record.
type Landmark struct {
	Offset   int64
	Checksum int64 // of the record's timestamp, key and value; never 0
}

// LandmarkOf returns a record's landmark. Its checksum is part of the stored format.
func LandmarkOf(record *Record) Landmark {
	const prime = 1099511628211
	sum := (uint64(record.Timestamp)*prime+xxhash.Sum64(record.Key))*prime + xxhash.Sum64(record.Value)
	return Landmark{Offset: record.Offset, Checksum: int64(sum | 1)}
}

// After reports whether l is a record, and lies further on than other or other is none.
func (l Landmark) After(other Landmark) bool {
	return l != Landmark{} && (other == Landmark{} || l.Offset > other.Offset)
}
