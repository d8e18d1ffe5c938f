package conf

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"skep/pool"
)

func poolsOf(t *testing.T, entries string) ([]pool.Config, error) {
	t.Helper()
	s, err := Load(nil, folderWith(t, map[string]string{"fairscheduler.xml": "<allocations>" + entries + "</allocations>"}))
	if err != nil {
		t.Fatal(err)
	}
	return s.Pools()
}

func TestPoolsAreReadAsPeopleTypeThem(t *testing.T) {
	got, err := poolsOf(t, `<pool name="bi"><SchedulingMode> fair </SchedulingMode><weight>3</weight><maxRunning>4</maxRunning>
		<queueTimeout>2 min</queueTimeout><queryMemory>1GB</queryMemory><groups>Data Team, finance;ops</groups></pool><pool name="etl"/>`)
	want := []pool.Config{
		{Name: "bi", Weight: 3, MaxRunning: 4, QueueTimeout: 2 * time.Minute, QueryMemory: 1 << 30, Members: pool.People{Groups: []string{"Data Team", "finance", "ops"}}},
		{Name: "etl", Mode: pool.FIFO, Weight: 1},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestABadPoolIsNamed(t *testing.T) {
	for entries, want := range map[string]string{
		`<pool name="a"><weight>-1</weight></pool>`:                   "<weight> in the pool a",
		`<pool name="a"><maxRuning>1</maxRuning></pool>`:              "no such setting",
		`<pool name="a"><memory>lots</memory></pool>`:                 "a size such as",
		`<pool name="a"><schedulingMode>LIFO</schedulingMode></pool>`: "neither FAIR nor FIFO",
		`<pool name="a"/><pool name="a"/>`:                            "pool 2 needs a name",
	} {
		if _, err := poolsOf(t, entries); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", entries, err, want)
		}
	}
}
