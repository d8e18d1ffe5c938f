package datetime

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // the binary works on a machine without a zone database

	"skep/sql/sqlerr"
	"skep/sql/types"
)

// shortZones are the three-letter ids that Java still accepts.
var shortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", //nolint:misspell // Java's name for the zone
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
	"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh", "EST": "-05:00", "MST": "-07:00", "HST": "-10:00",
}

var (
	offsetZone = regexp.MustCompile(`^(UTC|GMT|UT|)([+-])(?:(\d\d?)|(\d\d)(\d\d)(\d\d)?|(\d\d?):(\d\d?)|(\d\d?):(\d\d):(\d\d))$`)
	regionZone = regexp.MustCompile(`^[A-Z][A-Za-z0-9/_+-]+$`)
	zones      sync.Map // by spelling; there are finitely many valid ones
)

// LoadZone finds a zone by any of Spark's spellings: Europe/Paris, UTC, Z, PST, +01:00, -8, GMT+0530.
func LoadZone(name string) (*time.Location, error) {
	if loc, ok := zones.Load(name); ok {
		return loc.(*time.Location), nil
	}
	loc := findZone(name)
	if loc == nil {
		return nil, sqlerr.InvalidTimezone.Errorf("'%s' is not a time zone. Give a region, such as 'Europe/Paris', or an offset within 18 hours, such as '+01:00'.", name)
	}
	zones.Store(strings.Clone(name), loc)
	return loc, nil
}

func findZone(name string) *time.Location {
	if long, ok := shortZones[name]; ok {
		name = long
	}
	switch name {
	case "UTC":
		return time.UTC
	case "Z", "UT", "GMT":
		return time.FixedZone(strings.Clone(name), 0)
	case "Local":
		return nil
	}
	if m := offsetZone.FindStringSubmatch(name); m != nil {
		h, _ := strconv.Atoi(m[3] + m[4] + m[7] + m[9])
		minutes, _ := strconv.Atoi(m[5] + m[8] + m[10])
		s, _ := strconv.Atoi(m[6] + m[11])
		offset := h*3600 + minutes*60 + s
		if minutes > 59 || s > 59 || offset > 18*3600 {
			return nil
		}
		if m[2] == "-" {
			offset = -offset
		}
		return time.FixedZone(offsetID(m[1], offset), offset)
	}
	if !regionZone.MatchString(name) {
		return nil
	}
	loc, _ := time.LoadLocation(strings.Clone(name))
	return loc
}

// offsetID is the id that Java gives a fixed offset.
func offsetID(prefix string, seconds int) string {
	switch {
	case seconds != 0:
		return string(appendOffset([]byte(prefix), seconds, true, true, true))
	case prefix == "":
		return "Z"
	}
	return strings.Clone(prefix)
}

func appendOffset(dst []byte, seconds int, colons, zeroMinutes, withSeconds bool) []byte {
	sign := byte('+')
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	dst = appendTwo(append(dst, sign), seconds/3600)
	for i, part := range []int{seconds / 60 % 60, seconds % 60} {
		if part == 0 && (i == 1 || !zeroMinutes) || i == 1 && !withSeconds {
			break
		}
		if colons {
			dst = append(dst, ':')
		}
		dst = appendTwo(dst, part)
	}
	return dst
}

// Zone converts between instants and wall times. The zero Zone is UTC, and serves TIMESTAMP_NTZ.
type Zone struct {
	loc     *time.Location
	offset  int64
	changes *offsets // or nil
}

// ZoneOf prepares a location, once for many rows.
func ZoneOf(loc *time.Location) Zone {
	t := time.Unix(0, 0).In(loc)
	start, end := t.ZoneBounds()
	_, seconds := t.Zone()
	if start.IsZero() && end.IsZero() {
		return Zone{loc: loc, offset: int64(seconds) * Second}
	}
	return Zone{loc: loc, changes: offsetsOf(loc)}
}

// Offset returns how far the wall clock is ahead of UTC at an instant.
func (z Zone) Offset(instant int64) int64 {
	if z.changes == nil {
		return z.offset
	}
	return z.changes.at(instant)
}

// Wall returns the wall time of an instant.
func (z Zone) Wall(instant int64) int64 { return instant + z.Offset(instant) }

// Date returns the date of an instant.
func (z Zone) Date(instant int64) int32 { return int32(FloorDiv(z.Wall(instant), Day)) }

// Instant undoes Wall. A repeated wall time is the earlier one, and a skipped one moves forward by the gap.
func (z Zone) Instant(wall int64) int64 {
	if z.changes == nil {
		return wall - z.offset
	}
	before, after := z.changes.at(wall-Day), z.changes.at(wall+Day)
	if before != after && z.changes.at(wall-before) != before && z.changes.at(wall-after) == after {
		return wall - after
	}
	return wall - before
}

// InstantNear is Instant, except that a repeated wall time keeps the offset that another instant has.
func (z Zone) InstantNear(wall, other int64) int64 {
	if offset := z.Offset(other); z.Offset(wall-offset) == offset {
		return wall - offset
	}
	return z.Instant(wall)
}

// At returns the instant of a time of day on a date. It reports false past a timestamp's range.
func (z Zone) At(days int32, clock int64) (int64, bool) {
	wall, ok := Join(int64(days), clock)
	instant := z.Instant(wall)
	return instant, ok && (instant^wall >= 0 || wall > -2*Day && wall < 2*Day)
}

// Add moves an instant: by months and days on the wall clock, then by elapsed time.
func (z Zone) Add(instant int64, by types.CalendarInterval) (int64, bool) {
	if by.Months != 0 || by.Days != 0 {
		days, clock := Split(z.Wall(instant))
		ok := true
		if by.Months != 0 {
			days, ok = AddMonths(days, int64(by.Months))
		}
		wall, fits := Join(int64(days)+int64(by.Days), clock)
		if !ok || !fits {
			return 0, false
		}
		instant = z.InstantNear(wall, instant)
	}
	return AddExact(instant, by.Micros)
}
