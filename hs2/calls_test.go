package hs2

import (
	"fmt"
	"testing"

	"github.com/beltran/gohive/hiveserver"

	"skep/conf"
	"skep/hs2/client"
)

func TestLongStatementsLeaveTheirConnectionFree(t *testing.T) {
	s, address := serve(t)
	c := connect(t, address, nil)
	var running []*client.Result
	for i := range 4 {
		r, err := c.Start(t.Context(), endless)
		must(t, err)
		running = append(running, r)
		expect(t, ask(t, c, fmt.Sprint("SELECT ", i)), fmt.Sprint(i))
	}
	for _, r := range running[:2] {
		_, err := c.Service.CancelOperation(t.Context(), &hiveserver.TCancelOperationReq{OperationHandle: r.Handle})
		must(t, err)
		expect(t, fmt.Sprint(r.Wait(t.Context())), "the statement ended in CANCELED_STATE")
		expect(t, ask(t, c, "SELECT 'still here'"), "still here")
	}
	must(t, c.Close())
	eventually(func() bool { return idle(s) && len(s.Engine.Sessions()) == 0 })
}

func TestAStatementOutlivesItsConnectionButNotTheServer(t *testing.T) {
	s, address := serve(t, conf.CloseOnDisconnect+"=false")
	first := connect(t, address, nil)
	r, err := first.Start(t.Context(), endless)
	must(t, err)
	must(t, first.Close())
	resp, err := connect(t, address, nil).Service.GetOperationStatus(t.Context(), &hiveserver.TGetOperationStatusReq{OperationHandle: r.Handle})
	must(t, err)
	expect(t, resp.GetOperationState().String(), "RUNNING_STATE")
	s.Close()
	eventually(func() bool { return idle(s) })
}
