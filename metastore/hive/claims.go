package hive

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"skep/metastore"
)

// Hive cannot search by location, so a survey reads the tables themselves, up to these numbers.
const (
	surveyedDatabases = 100
	surveyedTables    = 2000
	placeLife         = 5 * time.Minute
)

// places remembers the locations of tables for a while, by their IDs.
type places struct {
	mu    sync.Mutex
	known map[string]string
	since time.Time
}

func (p *places) get(id string) (location string, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	location, known = p.known[id]
	return location, known && time.Since(p.since) < placeLife
}

func (p *places) put(id, location string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.known == nil || time.Since(p.since) >= placeLife {
		p.known, p.since = map[string]string{}, time.Now()
	}
	p.known[id] = location
}

// forget drops some tables, or all if none is named.
func (p *places) forget(ids ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, id := range ids {
		delete(p.known, id)
	}
	if len(ids) == 0 {
		p.known = nil
	}
}

// Claims returns the tables whose locations overlap one. It does not know those of partitions.
func (c *Client) Claims(ctx context.Context, location string) ([]metastore.Claim, error) {
	all, err := c.survey(ctx, location)
	return overlapping(all, location), err
}

func overlapping(all []metastore.Claim, location string) []metastore.Claim {
	folder := strings.TrimSuffix(location, "/") + "/"
	return slices.DeleteFunc(slices.Clone(all), func(c metastore.Claim) bool {
		return c.Location == "" || !strings.HasPrefix(c.Location+"/", folder) && !strings.HasPrefix(folder, c.Location+"/")
	})
}

// survey returns the locations of tables, starting with the database whose folder near seems to be in.
func (c *Client) survey(ctx context.Context, near string) ([]metastore.Claim, error) {
	databases, err := c.databaseNames(ctx)
	if err != nil {
		return nil, err
	}
	distance := func(database string) int {
		if strings.Contains(near, "/"+database+".db/") {
			return 0
		} else if database == "default" {
			return 1
		}
		return 2
	}
	slices.SortStableFunc(databases, func(a, b string) int { return distance(a) - distance(b) })
	claims := []metastore.Claim{}
	for i := 0; i < min(len(databases), surveyedDatabases) && len(claims) < surveyedTables; i++ {
		names, err := c.tableNames(ctx, databases[i])
		if err != nil {
			return nil, err
		}
		var unknown []string
		for _, name := range names[:min(len(names), surveyedTables-len(claims))] {
			id := metastore.NameID(databases[i], name)
			if location, known := c.places.get(id); known {
				claims = append(claims, metastore.Claim{TableID: id, Database: databases[i], Table: name, Location: location})
			} else {
				unknown = append(unknown, name)
			}
		}
		tables, err := c.tablesNamed(ctx, databases[i], unknown)
		if err != nil {
			return nil, err
		}
		for _, t := range tables {
			c.places.put(t.ID, t.Location)
			claims = append(claims, metastore.Claim{TableID: t.ID, Database: t.Database, Table: t.Name, Location: t.Location})
		}
	}
	return claims, nil
}
