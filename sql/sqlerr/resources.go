package sqlerr

// The classes of limits that Spark does not have.
var (
	SchedulerPoolFull = Class{"SCHEDULER_POOL_FULL", "53000"}
	SpillFailed       = Class{"SPILL_FAILED", "53100"}
)
