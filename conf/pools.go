package conf

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"skep/pool"
)

type allocations struct {
	XMLName xml.Name    `xml:"allocations"`
	Pools   []poolEntry `xml:"pool"`
}

type poolEntry struct {
	Name     string `xml:"name,attr"`
	Settings []struct {
		XMLName xml.Name
		Value   string `xml:",chardata"`
	} `xml:",any"`
}

// PoolFile returns the path of the allocation file.
func (s *Startup) PoolFile() string {
	return cmp.Or(strings.TrimPrefix(s.Settings.Get(AllocationFile), "file:"), filepath.Join(s.Dir, "fairscheduler.xml"))
}

// Pools reads the allocation file. Only one that a setting names has to exist.
func (s *Startup) Pools() ([]pool.Config, error) {
	file, err := readXML[allocations](s.PoolFile())
	if err != nil && (s.Settings.Get(AllocationFile) != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	var pools []pool.Config
	named := map[string]bool{"": true}
	for i, entry := range file.Pools {
		if named[entry.Name] {
			return nil, fmt.Errorf("%s: pool %d needs a name of its own", s.PoolFile(), i+1)
		}
		named[entry.Name] = true
		c := pool.Config{Name: entry.Name, Mode: pool.FIFO, Weight: 1} // as in Spark
		for _, setting := range entry.Settings {
			name := setting.XMLName.Local
			if err := setPool(&c, name, strings.TrimSpace(setting.Value)); err != nil {
				return nil, fmt.Errorf("%s: <%s> in the pool %s: %w", s.PoolFile(), name, c.Name, err)
			}
		}
		pools = append(pools, c)
	}
	return pools, nil
}

// PoolModes names the modes as Spark does.
var PoolModes = map[string]pool.Mode{"FAIR": pool.Fair, "FIFO": pool.FIFO}

func setPool(c *pool.Config, name, text string) error {
	counts := map[string]*int{"weight": &c.Weight, "minshare": &c.MinShare, "maxrunning": &c.MaxRunning, "maxqueued": &c.MaxQueued}
	times := map[string]*time.Duration{"queuetimeout": &c.QueueTimeout, "timelimit": &c.TimeLimit}
	sizes := map[string]*int64{"memory": &c.Memory, "querymemory": &c.QueryMemory}
	lists := map[string]*[]string{
		"users": &c.Members.Users, "groups": &c.Members.Groups, "allowusers": &c.Guests.Users, "allowgroups": &c.Guests.Groups,
	}
	switch name = strings.ToLower(name); {
	case counts[name] != nil:
		return setAmount(counts[name], text, Int, map[string]int64{"": 1})
	case times[name] != nil:
		return setAmount(times[name], text, Duration, durationUnits)
	case sizes[name] != nil:
		return setAmount(sizes[name], text, Size, sizeUnits)
	case lists[name] != nil:
		*lists[name] = append(*lists[name], strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(",;\n", r) })...)
		for i, item := range *lists[name] {
			(*lists[name])[i] = strings.TrimSpace(item)
		}
		return nil
	case name == "remote":
		if c.Remote = strings.EqualFold(text, "true"); !c.Remote && text != "" && !strings.EqualFold(text, "false") {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		return nil
	case name != "schedulingmode":
		return errors.New("a pool has no such setting; fairscheduler.xml.template lists them")
	}
	var known bool
	if c.Mode, known = PoolModes[strings.ToUpper(cmp.Or(text, "FIFO"))]; !known {
		return fmt.Errorf("%q is neither FAIR nor FIFO", text)
	}
	return nil
}

func setAmount[T ~int | ~int64](field *T, text string, t Type, units map[string]int64) error {
	n, err := parseAmount(cmp.Or(text, "0"), units)
	if err != nil || n < 0 {
		return fmt.Errorf("%q is not %s, from 0 up", text, (&Setting{Type: t}).Expects())
	}
	*field = T(n)
	return nil
}
