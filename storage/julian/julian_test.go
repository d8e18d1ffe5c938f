package julian

import (
	"testing"
	"time"

	"skep/sql/datetime"
)

// Walking back a day at a time, with a leap day every fourth year, checks the closed formula.
func TestDaysKeepTheirFields(t *testing.T) {
	year, month, day := 1582, 10, 4
	for days := int64(FirstModernDay - 1); year > -10; days-- {
		if got, want := Days(days), datetime.Days(year, month, day); got != want {
			t.Fatalf("%d-%d-%d is day %d, want %d", year, month, day, got, want)
		}
		if day--; day > 0 {
			continue
		}
		if month--; month == 0 {
			year, month = year-1, 12
		}
		day = datetime.MonthLength(2000+year&3, month)
	}
}

func TestOldTimestampsKeepTheirWallTime(t *testing.T) {
	york, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	stored := time.Date(1850, 6, 1, 12, 0, 0, 0, time.FixedZone("EST", -5*3600)).UnixMicro()
	if got, want := ZoneOf(york).Micros(stored), time.Date(1850, 6, 1, 12, 0, 0, 0, york).UnixMicro(); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}
