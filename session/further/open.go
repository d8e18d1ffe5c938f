// Package further opens the catalogs that spark.sql.catalog.NAME defines. Each holds Iceberg tables.
package further

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skep/conf"
	"skep/metastore/hive"
	"skep/metastore/jdbc"
	"skep/metastore/rest"
	"skep/sql/sqlerr"
	"skep/storage"
)

// types are the values of the option type, by the class that the option catalog-impl may give instead.
var types = map[string]string{
	"org.apache.iceberg.rest.RESTCatalog": "rest",
	"org.apache.iceberg.jdbc.JdbcCatalog": "jdbc",
	"org.apache.iceberg.hive.HiveCatalog": "hive",
}

// Open does not connect, so a catalog that is down fails only its own statements.
func Open(name string, defined conf.Catalog, settings conf.Settings) (*Catalog, error) {
	options := defined.Options
	if defined.Class == "" {
		return nil, errors.New("it has options but no class; set it to org.apache.iceberg.spark.SparkCatalog")
	} else if err := checkStorage(options, settings); err != nil {
		return nil, err
	}
	c := &Catalog{name: name, defaults: within(options, "table-default."), overrides: within(options, "table-override.")}
	class := options["catalog-impl"]
	var err error
	switch kind := strings.ToLower(cmp.Or(types[class], class, options["type"], "hive")); kind {
	case "rest": // its warehouse is a name that only the server knows
		c.rest, err = rest.Open(name, options)
		c.TableCatalog = c.rest
		return c, err
	case "jdbc":
		if options["warehouse"] == "" {
			return nil, errors.New("a JDBC catalog needs the option warehouse, the folder of its new tables")
		}
		c.TableCatalog, err = jdbc.Open(name, options["uri"], within(options, "jdbc."))
	case "hive":
		c.TableCatalog, err = openHive(options, settings)
	default:
		err = sqlerr.Unsupported("a catalog of the type %s; the types are rest, jdbc and hive", cmp.Or(class, kind))
	}
	if warehouse := options["warehouse"]; err == nil && warehouse != "" {
		c.warehouse, err = storage.Locate(warehouse)
	}
	return c, err
}

// openHive takes what the catalog's options leave open from the server's settings.
func openHive(options map[string]string, settings conf.Settings) (*hive.Iceberg, error) {
	setting := func(key string) string { return cmp.Or(options["hadoop."+strings.ToLower(key)], settings.Get(key)) }
	uris := cmp.Or(options["uri"], setting(conf.HiveMetastore))
	if uris == "" {
		return nil, fmt.Errorf("a Hive catalog needs the option uri, as in thrift://host:9083, or the setting %s", conf.HiveMetastore)
	}
	client, err := hive.Dial(uris, settings.Duration(conf.HiveTimeout), setting)
	return hive.NewIceberg(client, options["warehouse"]), err
}

func within(options map[string]string, prefix string) map[string]string {
	found := map[string]string{}
	for key, value := range options {
		if rest, has := strings.CutPrefix(key, prefix); has {
			found[rest] = value
		}
	}
	return found
}

// storageOptions gives the server's setting for each of Iceberg's options for S3.
var storageOptions = map[string]string{
	"s3.endpoint": "endpoint", "s3.access-key-id": "access.key", "s3.secret-access-key": "secret.key", "s3.session-token": "session.token",
	"s3.path-style-access": "path.style.access",
}

// checkStorage fails if the catalog would reach its files in another way than the server reaches all files.
func checkStorage(options map[string]string, settings conf.Settings) error {
	for _, key := range slices.Sorted(maps.Keys(options)) {
		name, isHadoops := strings.CutPrefix(key, "hadoop.fs.s3a.")
		if !isHadoops {
			name = storageOptions[key]
		}
		switch value := options[key]; {
		case name != "" && !strings.EqualFold(value, settings.Get(conf.S3+name)):
			return fmt.Errorf("all catalogs share one way to S3, so give the value of its option %s in %s%s", key, conf.S3, name)
		case key == "s3.sse.type" && !strings.EqualFold(value, "none"), strings.HasPrefix(key, "client.assume-role."), strings.HasPrefix(key, "encryption."):
			return sqlerr.Unsupported("the option %s of a catalog", key)
		}
	}
	return nil
}
