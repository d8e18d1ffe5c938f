package discovery

import (
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"skep/conf"
	"skep/hs2/peertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAServerIsListedUntilItLeaves(t *testing.T) {
	address := peertest.ZooKeeper(t)
	observer, events, err := zk.Connect([]string{address}, 10*time.Second, zk.WithLogger(quiet{}))
	must(t, err)
	defer observer.Close()
	for (<-events).State != zk.StateHasSession {
	}
	settings, err := conf.Settings{}.Configure(conf.ZooKeeperQuorum, address)
	must(t, err)
	settings, err = settings.Configure(conf.ZooKeeperNamespace, "team/hs2")
	must(t, err)
	registration, err := Register(settings, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 7}, slog.New(slog.DiscardHandler))
	must(t, err)

	await := func(n int) []string {
		for {
			nodes, _, changed, err := observer.ChildrenW("/team/hs2")
			if must(t, err); len(nodes) == n {
				return nodes
			}
			<-changed
		}
	}
	node := await(1)[0]
	data, _, err := observer.Get("/team/hs2/" + node)
	if !strings.HasPrefix(node, "serverUri=127.0.0.1:7;version=") || !strings.Contains(string(data), ";hive.server2.transport.mode=binary;hive.server2.thrift.port=7;") {
		t.Errorf("the node %s holds %s (%v)", node, data, err)
	}
	must(t, observer.Delete("/team/hs2/"+node, -1))
	if again := await(1)[0]; again == node {
		t.Error("the node was not made anew")
	}
	registration.Close()
	await(0)
}
