package hs2

import (
	"math/rand/v2"
	"testing"

	"github.com/beltran/gohive/hiveserver"

	"skep/conf"
)

// A page that was encoded ahead must give way to a fetch of another size or direction.
func TestPagesFollowEachOtherAtAnySize(t *testing.T) {
	const rows = 150000
	_, address := serve(t, conf.ResultBuffer+"=200k", conf.DataDir+"="+t.TempDir())
	c, random := connect(t, address, nil), rand.New(rand.NewPCG(1, 1))
	r, err := c.Start(t.Context(), "SELECT id, string(id) FROM range(150000)")
	must(t, err)
	must(t, r.Wait(t.Context()))
	for next, rewinds := int64(0), 3; next < rows; {
		req := &hiveserver.TFetchResultsReq{OperationHandle: r.Handle, MaxRows: []int64{7, 1500, 3000, 3000, 3000}[random.IntN(5)]}
		if rewinds > 0 && random.IntN(20) == 0 {
			req.Orientation, next, rewinds = hiveserver.TFetchOrientation_FETCH_FIRST, 0, rewinds-1
		}
		resp, err := c.Service.FetchResults(t.Context(), req)
		must(t, err)
		ids := resp.Results.Columns[0].I64Val.Values
		if n := int64(len(ids)); n == 0 || n > req.MaxRows || resp.Results.StartRowOffset != next || ids[0] != next || ids[n-1] != next+n-1 {
			t.Fatalf("a fetch of %d rows at %d gave %d at %d", req.MaxRows, next, n, resp.Results.StartRowOffset)
		}
		next += int64(len(ids))
	}
}
