package conf

import (
	"encoding/xml"
	"fmt"
	"os"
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
