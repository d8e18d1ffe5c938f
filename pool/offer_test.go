package pool

import (
	"testing"
	"time"
)

func TestLongJobsMakeWayForOtherThreads(t *testing.T) {
	const step, length = 50 * time.Microsecond, 10 * time.Second
	for _, c := range []struct {
		name        string
		workers     int
		shared      bool
		work, use   time.Duration // the job's own time, and how long others keep the core at each offer
		least, most int
	}{
		{name: "beside other jobs", workers: 1, shared: true, work: length, least: 30_000, most: int(length / offerEvery)},
		{name: "alone", workers: 1, work: length},
		{name: "short", workers: 1, shared: true, work: shortJob},
		{name: "beside an idle worker", workers: 2, shared: true, work: length},
		{name: "beside another program", workers: 1, shared: true, work: length, use: 4 * time.Millisecond, least: 300, most: 400},
	} {
		s := New(c.workers, Fair, plenty(), nil)
		var now time.Duration
		offers := 0
		s.now = func() time.Duration { return now }
		s.giveWay = func() { offers, now = offers+1, now+c.use }
		job := s.Start(Claim{})
		if c.shared {
			s.Start(Claim{}).Close()
		}
		err := job.Run(t.Context(), func(task *Task) (err error) {
			for done := step; done <= c.work && err == nil; done += step {
				now += step
				err = task.Yield()
			}
			return err
		})
		if job.Close(); err != nil || offers < c.least || offers > c.most {
			t.Errorf("%s: %d offers, want %d to %d (%v)", c.name, offers, c.least, c.most, err)
		}
	}
}
