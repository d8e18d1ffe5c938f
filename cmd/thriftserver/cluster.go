package main

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"skep/conf"
	"skep/session/cluster"
)

// launches reports whether the server starts a Spark Connect server of its own.
func launches(settings conf.Settings) bool {
	return settings.SparkMaster() != "" && os.Getenv("SPARK_HOME") != ""
}

// openCluster returns the client of the Spark cluster, or nil. It does not wait for the cluster.
func openCluster(startup *conf.Startup, log *slog.Logger) (*cluster.Client, error) {
	settings := startup.Settings
	if remote := settings.Get(conf.Remote); remote != "" {
		address, err := cluster.ParseAddress(remote)
		if err != nil {
			return nil, fmt.Errorf("--remote: %w", err)
		}
		return cluster.Dial(address)
	}
	if !launches(settings) {
		if master := settings.SparkMaster(); master != "" {
			fmt.Printf("Warning: the master is %s, but SPARK_HOME is not set, so all work runs on this machine.\n", master)
		}
		return nil, nil
	}
	flags, sparkSettings, err := startup.Submission()
	if err != nil {
		return nil, err
	}
	if settings.SharedMetastore() == "" {
		fmt.Printf("Warning: the Spark cluster will see files and temporary views, but no tables. To share those, set %s or %s.\n", conf.MetastorePort, conf.HiveMetastore)
	}
	dir := settings.Get(conf.DataDir)
	return cluster.Start(cluster.Launch{
		Home: os.Getenv("SPARK_HOME"), Flags: flags, Settings: sparkSettings, Log: log,
		Dir: dir, LogFile: filepath.Join(dir, "logs", "spark-connect.log"), Patience: settings.Duration(conf.ClusterPatience),
	})
}
