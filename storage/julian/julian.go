// Package julian reads dates and timestamps that were counted in Java's old calendar, which is Julian before
// 1582-10-15 and knows no zone's history before 1900. Each keeps the fields that its writer saw.
package julian

import (
	"time"

	"skep/sql/datetime"
)

// FirstModernDay is 1582-10-15.
const FirstModernDay = -141427

// FirstModernMicros is the instant from which both calendars agree in all zones.
const FirstModernMicros = -2208988800 * datetime.Second

// Days returns the date with the same year, month and day. A 29 February that does not exist becomes 1 March.
func Days(days int64) int64 {
	if days >= FirstModernDay {
		return days
	}
	const toEpoch = 719470 // from 1 March of the Julian year 0
	year := datetime.FloorDiv(4*(days+toEpoch)+3, 1461)
	day := days + toEpoch - datetime.FloorDiv(1461*year, 4)
	month := (5*day + 2) / 153 // from March
	return datetime.Days(int(year+month/10), int(month+3-12*(month/10)), int(day-(153*month+2)/5+1))
}

// Zone is a time zone as the old calendar has it.
type Zone struct {
	zone     datetime.Zone
	standard int64 // today's offset in winter, which stands for all time before 1900
}

// ZoneOf prepares a location.
func ZoneOf(location *time.Location) Zone {
	zone := datetime.ZoneOf(location)
	now := time.Now().UnixMicro()
	return Zone{zone, min(zone.Offset(now), zone.Offset(now+182*datetime.Day))}
}

// Wall returns the time that the old calendar shows for an instant, still counted in that calendar.
func (z Zone) Wall(micros int64) int64 {
	if micros >= FirstModernMicros {
		return z.zone.Wall(micros)
	}
	return micros + z.standard
}

// Micros returns the instant that shows the same date and time in z.
func (z Zone) Micros(micros int64) int64 {
	if micros >= FirstModernMicros {
		return micros
	}
	return z.zone.Instant(WallMicros(z.Wall(micros)))
}

// WallMicros is Days for a wall time.
func WallMicros(wall int64) int64 {
	return Days(datetime.FloorDiv(wall, datetime.Day))*datetime.Day + datetime.FloorMod(wall, datetime.Day)
}
