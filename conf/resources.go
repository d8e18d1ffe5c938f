package conf

// Keys of the disk that queries spill to, and of what shows the server at work.
const (
	SpillDir   = "skep.spill.dir"
	SpillLimit = "skep.spill.limit"
	UIEnabled  = "spark.ui.enabled"
	UIPort     = "spark.ui.port"
	LogFormat  = "skep.log.format"
)

var resourceSettings = []Setting{
	define(Static, SpillDir, Text, "", "Holds what does not fit in memory. Unset is the folder spill in skep.data.dir."),
	define(Static, SpillLimit, Size, "64g", "The most that all queries together may have on disk."),
	define(Static, UIEnabled, Bool, "true", "Serves the web page, the metrics and the health checks."),
	define(Static, UIPort, Int, "4040", "Their port, or the next free one of the 16 after it. 0 picks any."),
	define(Static, LogFormat, Choice, "text", "The server's log as key=value lines, or as JSON lines.", "text", "json"),
}
