package conf

// Keys of the disk that queries spill to.
const (
	SpillDir   = "skep.spill.dir"
	SpillLimit = "skep.spill.limit"
)

var resourceSettings = []Setting{
	define(Static, SpillDir, Text, "", "Holds what does not fit in memory. Unset is the folder spill in skep.data.dir."),
	define(Static, SpillLimit, Size, "64g", "The most that all queries together may have on disk."),
}
