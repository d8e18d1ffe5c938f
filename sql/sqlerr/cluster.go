package sqlerr

// The classes of work for a Spark cluster, which Spark does not have.
var (
	ClusterUnavailable = Class{"CLUSTER_UNAVAILABLE", "08006"}
	CannotRunOnCluster = Class{"CANNOT_RUN_ON_CLUSTER", "55000"}
)
