package conf

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Startup is what the command line and the configuration files say.
type Startup struct {
	Settings  Settings
	Variables map[string]string // from --hivevar
	Dir       string            // the configuration folder
	File      string            // that of --properties-file
	Ignored   []string          // flags and settings that have no effect

	sparkFlags [][]string // those flags, each with its value if it takes one
}

type pair struct{ key, value string }

// settingFlags are spark-submit's flags that stand for a setting which has a meaning here.
var settingFlags = map[string]string{"--master": Master, "--driver-memory": DriverMemory, "--remote": Remote}

// The rest of spark-submit's flags.
var (
	ignoredValueFlags = []string{
		"--archives", "--class", "--deploy-mode", "--driver-class-path", "--driver-cores", "--driver-java-options",
		"--driver-library-path", "--exclude-packages", "--executor-cores", "--executor-memory", "--files", "--jars",
		"--keytab", "--name", "--num-executors", "--packages", "--principal", "--proxy-user", "--py-files", "--queue",
		"--repositories", "--total-executor-cores",
	}
	ignoredSwitches = []string{"--verbose", "-v", "--supervise"}
)

type commandLine struct {
	settings, overrides []pair
	variables           map[string]string
	propertiesFile      string
	alsoDefaults        bool
	ignored             []string
	sparkFlags          [][]string
}

func parseFlags(args []string) (*commandLine, error) {
	c := &commandLine{variables: map[string]string{}}
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch {
		case flag == "--load-spark-defaults":
			c.alsoDefaults = true
			continue
		case slices.Contains(ignoredSwitches, flag):
			c.ignored, c.sparkFlags = append(c.ignored, flag), append(c.sparkFlags, []string{flag})
			continue
		case !joined && i+1 < len(args):
			i++
			value, joined = args[i], true
		}
		if err := c.take(flag, value); err != nil {
			return nil, err
		}
		if !joined {
			return nil, fmt.Errorf("%s needs a value", flag)
		}
	}
	return c, nil
}

func (c *commandLine) take(flag, value string) error {
	switch {
	case slices.Contains([]string{"--conf", "-c", "--hiveconf", "-hiveconf", "--hivevar"}, flag):
		key, setting, ok := strings.Cut(value, "=")
		if !ok || key == "" {
			return fmt.Errorf("%s needs KEY=VALUE, not %q", flag, value)
		}
		if flag == "--hivevar" {
			c.variables[key] = setting
		} else {
			c.settings = append(c.settings, pair{strings.TrimSpace(key), setting})
		}
	case flag == "--properties-file":
		c.propertiesFile = value
	case settingFlags[flag] != "":
		c.overrides = append(c.overrides, pair{settingFlags[flag], value})
	case slices.Contains(ignoredValueFlags, flag):
		c.ignored, c.sparkFlags = append(c.ignored, flag), append(c.sparkFlags, []string{flag, value})
	default:
		return fmt.Errorf("unknown flag %s; --help lists the flags", flag)
	}
	return nil
}

// Load reads the server's flags and the files in dir. Later sources win: hive-site.xml, spark-defaults.conf
// or --properties-file, Hive's environment variables, --conf and --hiveconf, and flags such as --master.
func Load(args []string, dir string) (*Startup, error) {
	flags, err := parseFlags(args)
	if err != nil {
		return nil, err
	}
	pairs, err := flags.readFiles(dir)
	if err != nil {
		return nil, err
	}
	for name, key := range map[string]string{"HIVE_SERVER2_THRIFT_PORT": Port, "HIVE_SERVER2_THRIFT_BIND_HOST": BindHost} {
		if value := os.Getenv(name); value != "" {
			pairs = append(pairs, pair{key, value})
		}
	}
	final := map[string]string{}
	for _, p := range slices.Concat(pairs, flags.settings, flags.overrides) {
		final[canonicalKey(p.key)] = p.value
	}
	s := &Startup{Variables: flags.variables, Dir: dir, File: flags.propertiesFile, Ignored: flags.ignored, sparkFlags: flags.sparkFlags}
	for key, value := range final {
		if s.Settings, err = s.Settings.Configure(key, value); err != nil {
			return nil, err
		}
		if Ignored(key) {
			s.Ignored = append(s.Ignored, key)
		}
	}
	slices.Sort(s.Ignored)
	return s, s.locateData(final["hive.metastore.warehouse.dir"])
}

// canonicalKey drops the prefixes under which Spark's own files carry Hive's settings.
func canonicalKey(key string) string {
	for _, prefix := range []string{"spark.hadoop.hive.", "spark.hive."} {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			return "hive." + rest
		}
	}
	if rest, ok := strings.CutPrefix(key, "spark.hadoop."+ProxyRules); ok {
		return ProxyRules + rest
	}
	return key
}

func (c *commandLine) readFiles(dir string) ([]pair, error) {
	pairs, err := readHiveSite(filepath.Join(dir, "hive-site.xml"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if c.propertiesFile == "" || c.alsoDefaults {
		defaults, err := readProperties(filepath.Join(dir, "spark-defaults.conf"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		pairs = append(pairs, defaults...)
	}
	if c.propertiesFile == "" {
		return pairs, nil
	}
	named, err := readProperties(c.propertiesFile)
	return append(pairs, named...), err
}

// locateData fills in the data folder and the warehouse.
func (s *Startup) locateData(hiveWarehouse string) (err error) {
	dir := s.Settings.Get(DataDir)
	if xdg := os.Getenv("XDG_DATA_HOME"); dir == "" && xdg != "" {
		dir = filepath.Join(xdg, "skep")
	} else if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return fmt.Errorf("set %s: %w", DataDir, err)
		}
		dir = filepath.Join(home, ".local", "share", "skep")
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if s.Settings, err = s.Settings.Configure(DataDir, dir); err != nil {
		return err
	}
	warehouse := cmp.Or(s.Settings.Get(WarehouseDir), hiveWarehouse, "file:"+filepath.Join(dir, "warehouse"))
	s.Settings, err = s.Settings.Configure(WarehouseDir, warehouse)
	return err
}
