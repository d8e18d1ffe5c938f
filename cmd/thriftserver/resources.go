package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"skep/conf"
	"skep/exec/function"
	"skep/exec/spill"
	"skep/exec/vector"
	"skep/pool"
	"skep/session"
)

const (
	minMemory = 64 << 20
	// queryShare is the part of the process's memory that operators may charge. The rest is for garbage and buffers.
	queryShare = 0.7
	// recycledParts divides the limit into what may be kept for later queries.
	recycledParts = 32
	// Beyond tightMemory, garbage and buffers leave most of their share unused, and large buffers may have a sixth of the rest.
	tightMemory, spareParts = 2 << 30, 6
)

var localMaster = regexp.MustCompile(`^local(?:\[(\*|[1-9][0-9]{0,3})(?:\s*,\s*[0-9]+)?\])?$`)

// claimResources sizes the Go runtime, and gives config the workers, memory and disk that queries share.
func claimResources(startup *conf.Startup, config *session.Config) error {
	settings := startup.Settings
	workers, err := workerCount(settings.Get(conf.Master))
	if err != nil {
		return err
	}
	pools, err := startup.Pools()
	if err != nil {
		return err
	}
	limit := cmp.Or(settings.Size(conf.MemoryLimit), settings.Size(conf.DriverMemory), machineMemory()/2)
	if limit < minMemory {
		return fmt.Errorf("%s is %d bytes and must be at least 64m; give it a unit, as in 4g", conf.MemoryLimit, limit)
	}

	runtime.GOMAXPROCS(workers + 1) // one more, so that busy workers never starve the network
	go pool.CalmMonitor()
	paceCollector(min(heapFloor, limit/8))
	debug.SetMemoryLimit(limit)
	vector.LimitRecycling(limit/recycledParts, max(limit/recycledParts, (limit-tightMemory)/spareParts))
	config.Memory = pool.NewBudget(conf.MemoryLimit, int64(queryShare*float64(limit)))
	function.LimitValues("a sixteenth of "+conf.MemoryLimit, limit/16)
	config.Scheduler = pool.New(workers, conf.PoolModes[settings.Get(conf.SchedulerMode)], config.Memory, pools)
	spillDir := cmp.Or(settings.Get(conf.SpillDir), filepath.Join(settings.Get(conf.DataDir), "spill"))
	config.Exec.Disk = spill.NewDisk(spillDir, conf.SpillLimit, settings.Size(conf.SpillLimit))
	go followPools(startup, pools, config.Scheduler, config.Log)
	return nil
}

// followPools applies each change of the allocation file, for the life of the process.
func followPools(startup *conf.Startup, pools []pool.Config, scheduler *pool.Scheduler, log *slog.Logger) {
	complaint := ""
	for range time.Tick(time.Second) {
		switch edited, err := startup.Pools(); {
		case err != nil && err.Error() != complaint:
			complaint = err.Error()
			log.Error("the pools stay as they were", "error", err)
		case err == nil && (complaint != "" || !reflect.DeepEqual(edited, pools)):
			pools, complaint = edited, ""
			scheduler.Configure(pools)
			log.Info("the pools have changed", "file", startup.PoolFile())
		}
	}
}

func workerCount(master string) (int, error) {
	cores := runtime.GOMAXPROCS(0) // which heeds a container's CPU limit
	parts := localMaster.FindStringSubmatch(master)
	switch {
	case parts == nil && strings.HasPrefix(master, "local"):
		return 0, fmt.Errorf("the master %q is not local, local[*] or local[N] with N from 1 to 9999", master)
	case parts == nil:
		return cores, nil
	case parts[1] == "*":
		return cores, nil
	}
	return strconv.Atoi(cmp.Or(parts[1], "1"))
}

// machineMemory returns what Linux says this machine or container has, and 8 GiB elsewhere.
func machineMemory() int64 {
	var size int64
	if info, err := os.ReadFile("/proc/meminfo"); err == nil {
		if _, err := fmt.Sscanf(string(info), "MemTotal: %d kB", &size); err == nil {
			size <<= 10
		}
	}
	size = cmp.Or(size, 8<<30)
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		if text, err := os.ReadFile(path); err == nil {
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				size = min(size, limit)
			}
		}
	}
	return size
}
