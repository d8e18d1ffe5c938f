package exec

import "skep/exec/vector"

// A small input may be much work, if a join tries many pairs for each of its rows. One worker then reads it,
// and all share each batch.

const (
	// minFanOut is where a full batch makes a few morsels of pairs.
	minFanOut = 4 * morselBatches
	// sharesPerWorker lets workers end together, though rows differ in their pairs.
	sharesPerWorker = 8
)

// fanOut returns about how many candidates a probe row has, if it has any.
func (j *hashJoin) fanOut() float64 {
	return max(1, float64(j.build.N)/float64(max(1, j.table.chains)))
}

func (x *executor) driveFanningOut(src source, d *demand) error {
	reader := &worker{}
	return x.driveWith([]*worker{reader}, src, x.sink(nil, func(*worker) (push, error) {
		return func(b *vector.Batch) error {
			defer reader.turnTo(reader.turnTo(nil))
			return x.share(b, d)
		}, nil
	}))
}

// share runs a pipeline whose morsels are runs of b.
func (x *executor) share(b *vector.Batch, d *demand) error {
	workers, worth := x.width(), d.fanOut*float64(b.N)/float64(morselBatches*x.BatchRows)
	size := ceilDiv(b.N, int(max(1, min(worth, float64(sharesPerWorker*workers)))))
	morsels := ceilDiv(b.N, size)
	return x.driveWith(x.workers[:min(workers, morsels)], source{morsels: morsels, shares: true, open: func(_ *worker, next push) (func(int) error, error) {
		var view vector.BatchView
		return func(m int) error { return next(view.Of(b, m*size, min(b.N, (m+1)*size))) }, nil
	}}, d)
}
