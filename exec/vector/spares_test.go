package vector

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheOldestSparesMakeRoomAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s spares
		class := classOf(minSpare)
		limit, oldest, older, newest := int64(5*minSpare/2), new(byte), new(byte), new(byte)
		s.add(oldest, class, limit)
		s.add(older, class, limit)
		s.add(new(byte), classOf(4*minSpare), limit)
		time.Sleep(spareLife)
		s.add(newest, class, limit)
		if s.take(class+1) != nil || s.take(class) != newest || s.take(class) != older || s.take(class) != nil {
			t.Error("the spares are not the two newest that fit, newest first")
		}
		s.add(newest, class, limit)
		time.Sleep(spareLife + 1)
		if s.trim(limit); s.take(class) != nil || s.bytes != 0 {
			t.Errorf("%d bytes outlived their time", s.bytes)
		}
	})
}
