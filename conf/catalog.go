package conf

import (
	"regexp"
	"strings"

	"skep/sql/sqlerr"
)

// CatalogPrefix and a name make the key of a further catalog's class. A dot and an option follow in its other keys.
const (
	CatalogPrefix  = "spark.sql.catalog."
	DefaultCatalog = "spark.sql.defaultCatalog"
)

const icebergCatalog = "org.apache.iceberg.spark.SparkCatalog"

// Catalog is what the settings say of a further catalog.
type Catalog struct {
	Class   string // empty if only options were given
	Options map[string]string
}

func splitCatalogKey(key string) (name, option string, further bool) {
	rest, further := strings.CutPrefix(key, CatalogPrefix)
	name, option, _ = strings.Cut(rest, ".")
	return name, option, further && name != "spark_catalog"
}

func definesCatalog(key string) bool {
	_, _, further := splitCatalogKey(key)
	return further
}

var catalogName = regexp.MustCompile(`^[\w-]+$`)

func checkCatalog(key, value string) error {
	switch name, option, further := splitCatalogKey(key); {
	case !further:
		return sqlerr.Unsupported("the setting %s; leave it unset", key)
	case !catalogName.MatchString(name) || strings.EqualFold(name, "system") || strings.EqualFold(name, "spark_catalog"):
		return sqlerr.InvalidConfValue.Errorf("%s cannot name a catalog. Use letters, digits, _ and -, and a name other than system.", name)
	case option == "" && strings.TrimSpace(value) != icebergCatalog:
		return sqlerr.Unsupported("the catalog class %s (%s); the one that is built is %s", value, key, icebergCatalog)
	}
	return nil
}

// Catalogs returns the further catalogs by name.
func (s Settings) Catalogs() map[string]Catalog {
	all := map[string]Catalog{}
	for key, e := range s.values {
		name, option, further := splitCatalogKey(key)
		if !further {
			continue
		}
		c := all[name]
		if c.Options == nil {
			c.Options = map[string]string{}
		}
		if value := strings.TrimSpace(e.canonical); option == "" {
			c.Class = value
		} else {
			c.Options[strings.ToLower(option)] = value
		}
		all[name] = c
	}
	return all
}
