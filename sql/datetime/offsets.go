package datetime

import (
	"sync"
	"sync/atomic"
	"time"
)

// offsets remembers a zone's offset in each stretch of about six days, from 1970 to 2112, as it is asked for them.
// An entry is 0 until then, and afterwards twice the seconds plus one, or changing.
type offsets struct {
	loc       *time.Location
	stretches [1 << 13]atomic.Int32
}

const (
	stretchBits = 39 // of microseconds
	changing    = 2
)

var offsetsByZone sync.Map // by name

func offsetsOf(loc *time.Location) *offsets {
	known, ok := offsetsByZone.Load(loc.String())
	if !ok {
		known, _ = offsetsByZone.LoadOrStore(loc.String(), &offsets{loc: loc})
	}
	return known.(*offsets)
}

func (o *offsets) at(instant int64) int64 {
	if i := instant >> stretchBits; uint64(i) < uint64(len(o.stretches)) {
		entry := o.stretches[i].Load()
		if entry == 0 {
			entry = o.measure(i)
			o.stretches[i].Store(entry)
		}
		if entry != changing {
			return int64(entry>>1) * Second
		}
	}
	_, seconds := time.UnixMicro(instant).In(o.loc).Zone()
	return int64(seconds) * Second
}

func (o *offsets) measure(stretch int64) int32 {
	start := time.UnixMicro(stretch << stretchBits).In(o.loc)
	if _, end := start.ZoneBounds(); !end.IsZero() && end.Before(time.UnixMicro((stretch+1)<<stretchBits)) {
		return changing
	}
	_, seconds := start.Zone()
	return int32(2*seconds + 1)
}
