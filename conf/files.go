package conf

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	propertyLine   = regexp.MustCompile(`^((?:\\.|[^\s=:\\])+)\s*[=:]?\s*(.*)$`)
	propertyEscape = regexp.MustCompile(`\\(u[0-9a-fA-F]{4}|.)`)
)

// readProperties reads a file in Java's properties syntax, as spark-defaults.conf is.
func readProperties(path string) ([]pair, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var pairs []pair
	pending := ""
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff") + "\n\n") {
		line = pending + strings.TrimSpace(line)
		pending = ""
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			pending = line[:len(line)-1]
			continue
		}
		parts := propertyLine.FindStringSubmatch(line)
		if parts == nil {
			return nil, fmt.Errorf("%s: a line has a value and no key", path)
		}
		pairs = append(pairs, pair{unescapeProperty(parts[1]), unescapeProperty(parts[2])})
	}
	return pairs, nil
}

func unescapeProperty(text string) string {
	return propertyEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if plain, err := strconv.Unquote(`"` + escape + `"`); err == nil && strings.ContainsRune("utnrf", rune(escape[1])) {
			return plain
		}
		return escape[1:]
	})
}

func readXML[T hiveSite | allocations](path string) (doc T, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return doc, err
	}
	if err := xml.Unmarshal(data, &doc); err != nil {
		return doc, fmt.Errorf("%s: %w", path, err)
	}
	return doc, nil
}

type hiveSite struct {
	XMLName    xml.Name `xml:"configuration"`
	Properties []struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	} `xml:"property"`
}

func readHiveSite(path string) ([]pair, error) {
	site, err := readXML[hiveSite](path)
	var pairs []pair
	for _, p := range site.Properties {
		pairs = append(pairs, pair{strings.TrimSpace(p.Name), strings.TrimSpace(p.Value)})
	}
	return pairs, err
}

// Pool is an entry of fairscheduler.xml.
type Pool struct {
	Name     string `xml:"name,attr"`
	Mode     string `xml:"schedulingMode"` // FAIR or FIFO
	Weight   int    `xml:"weight"`
	MinShare int    `xml:"minShare"`
}

type allocations struct {
	XMLName xml.Name `xml:"allocations"`
	Pools   []Pool   `xml:"pool"`
}

// Pools reads the allocation file. Only one that a setting names has to exist.
func (s *Startup) Pools() ([]Pool, error) {
	path := strings.TrimPrefix(s.Settings.Get(AllocationFile), "file:")
	optional := path == ""
	if optional {
		path = filepath.Join(s.Dir, "fairscheduler.xml")
	}
	file, err := readXML[allocations](path)
	if err != nil && (!optional || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	for i := range file.Pools {
		p := &file.Pools[i]
		if p.Mode = strings.ToUpper(strings.TrimSpace(p.Mode)); p.Mode == "" {
			p.Mode = "FIFO" // as in Spark
		}
		if p.Name == "" || p.Mode != "FAIR" && p.Mode != "FIFO" || p.Weight < 0 || p.MinShare < 0 {
			return nil, fmt.Errorf("%s: pool %d needs a name, the schedulingMode FAIR or FIFO, and no negative weight or minShare", path, i+1)
		}
	}
	return file.Pools, nil
}
