package parquet

import (
	"cmp"
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"skep/exec/vector"
	"skep/sql/datetime"
	"skep/sql/sqlerr"
	"skep/sql/types"
	"skep/storage/julian"
)

// Calendar says how a file counts its dates before 1582 and its timestamps before 1900.
type Calendar string

// The calendars, by the names of Spark's rebase modes.
const (
	Corrected Calendar = "CORRECTED"
	Legacy    Calendar = "LEGACY"
	Exception Calendar = "EXCEPTION" // unknown, so such a value is an error
)

// The properties that Spark gives its files.
const (
	sparkVersion = "org.apache.spark.version"
	sparkSchema  = "org.apache.spark.sql.parquet.row.metadata"
)

// setCalendars tells the leaves of a file of Spark's what it says of itself.
func (f *footer) setCalendars() error {
	version, bySpark := f.property(sparkVersion)
	if !bySpark {
		return nil
	}
	var zone *time.Location
	if name, given := f.property("org.apache.spark.timeZone"); given {
		var err error
		if zone, err = datetime.LoadZone(name); err != nil {
			return fmt.Errorf("its time zone %s is unknown", name)
		}
	}
	for _, l := range f.leaves {
		marker, correctedSince := "org.apache.spark.legacyDateTime", "3.0.0"
		if l.physical == format.Int96 {
			marker, correctedSince = "org.apache.spark.legacyINT96", "3.1.0"
		}
		l.calendar, l.zone = Corrected, zone
		if _, marked := f.property(marker); marked || version < correctedSince {
			l.calendar = Legacy
		}
	}
	return nil
}

func (l *leaf) calendarUnder(opts Options) Calendar {
	switch {
	case l.natural == nil || l.natural.Kind != types.KindDate && l.natural.Kind != types.KindTimestamp:
		return Corrected
	case l.physical == format.Int96:
		return cmp.Or(l.calendar, opts.Int96Calendar, Corrected)
	}
	return cmp.Or(l.calendar, opts.Calendar, Corrected)
}

// conversionTo is plainConversion, and then the step to today's calendar.
func (l *leaf) conversionTo(to *types.Type, opts Options) (conversion, error) {
	convert, err := l.plainConversion(to)
	calendar := l.calendarUnder(opts)
	if err != nil || calendar == Corrected || !to.IsDatetime() {
		return convert, err
	}
	if convert == nil {
		convert = resized
	}
	rebase, modern := julian.ZoneOf(cmp.Or(l.zone, opts.Zone, time.UTC)).Micros, julian.FirstModernMicros
	if to.Kind == types.KindDate {
		rebase, modern = julian.Days, julian.FirstModernDay
	} else if l.natural.Kind == types.KindDate {
		rebase, modern = julian.WallMicros, julian.FirstModernDay*microsPerDay
	}
	return func(raw, out *vector.Vector) error {
		err := convert(raw, out)
		for i := 0; err == nil && i < out.Len(); i++ {
			switch x := out.Int(i); {
			case x >= modern:
			case calendar == Exception:
				err = sqlerr.InconsistentBehaviorCrossVersion.Sub("READ_ANCIENT_DATETIME").Errorf(
					"The column %s has an ancient value, and its file names no calendar. Set datetimeRebaseMode and int96RebaseMode to LEGACY or CORRECTED.", l.name)
			case to.Kind == types.KindDate:
				vector.Values[int32](out)[i] = int32(rebase(x))
			default:
				vector.Values[int64](out)[i] = rebase(x)
			}
		}
		return err
	}, nil
}
