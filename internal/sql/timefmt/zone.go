package timefmt

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must load where the system has none

	"pgweir/internal/sql/value"
)

// abbreviations are the common ones that name a region, as they do in Java.
// EST and MST are fixed offsets there, and in the zone database.
var abbreviations = map[string]string{
	"EDT": "America/New_York", "CST": "America/Chicago", "CDT": "America/Chicago",
	"MDT": "America/Denver", "PST": "America/Los_Angeles", "PDT": "America/Los_Angeles",
	"CEST": "Europe/Paris", "JST": "Asia/Tokyo",
}

// regions caches the zones that have been loaded, by name.
var regions sync.Map

// Zone returns the zone with a Java name: a region such as Europe/Paris, UTC, or
// an offset such as +08:00 or GMT+8.
func Zone(name string) (*time.Location, error) {
	const longest = 64
	if zone, ok := regions.Load(name); ok {
		return zone.(*time.Location), nil
	}
	name = strings.Clone(name)
	offset := strings.TrimPrefix(strings.TrimPrefix(name, "GMT"), "UTC")
	if len(offset) == len("+8") || len(offset) == len("+8:00") && offset[2] == ':' {
		offset = offset[:1] + "0" + offset[1:]
	}
	if name == "UTC" || name == "Z" {
		return time.UTC, nil
	} else if seconds, ok := value.ParseOffset(offset); ok {
		return time.FixedZone(name, seconds), nil
	}
	// Go would read "" as UTC and "Local" as the machine's zone. Refusing other
	// spellings of one path keeps the cache as small as the database.
	if name != "" && name != "Local" && len(name) <= longest && 'A' <= name[0] && name[0] <= 'Z' && path.Clean(name) == name {
		if zone, err := time.LoadLocation(cmp.Or(abbreviations[name], name)); err == nil {
			regions.Store(name, zone)
			return zone, nil
		}
	}
	return nil, fmt.Errorf("%.64q is not a time zone; write one like 'Europe/Paris', 'UTC' or 'GMT+08:00'", name)
}
