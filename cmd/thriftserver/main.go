// Thriftserver is Skep's server, and a small client for it.
package main

import (
	"fmt"
	"os"
	"slices"
)

const usage = `Usage: thriftserver [flags]            runs the server in the foreground
       thriftserver sql [flags]        runs SQL on a server; see thriftserver sql --help
       thriftserver passwd FILE USER   sets a password in a file of users
       thriftserver import URI [flags] copies the definitions of the Hive metastore at thrift://host:port

  --conf KEY=VALUE, --hiveconf KEY=VALUE   a setting; docs/configuration.md lists them
  --hivevar NAME=VALUE                     defines ${NAME} for all sessions
  --properties-file FILE                   settings, in place of spark-defaults.conf
  --master local[N]                        N workers (default: one for each core)
  --master spark://...|yarn|k8s://...      with SPARK_HOME, also starts a Spark Connect server there
  --remote sc://HOST:PORT                  uses a running one; docs/cluster.md says for what
  --driver-memory SIZE                     the whole process's memory, such as 4g

The other flags of spark-submit go to that server, or have no effect. spark-defaults.conf, hive-site.xml
and fairscheduler.xml are read from $SPARK_CONF_DIR, or else from conf/ beside the binary's folder.
`

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) > 0 && args[0] == "sql":
		err = runShell(args[1:])
	case len(args) > 0 && args[0] == "passwd":
		err = setPassword(args[1:])
	case slices.Contains(args, "--help") || slices.Contains(args, "-h"):
		fmt.Print(usage)
	case len(args) > 0 && args[0] == "import":
		err = importMetastore(args[1:])
	default:
		err = serve(args)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}
