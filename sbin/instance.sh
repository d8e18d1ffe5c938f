# Sourced by the start and stop scripts. As with Spark's, SPARK_IDENT_STRING tells two servers on one machine apart.
home=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}/skep
name=skep-${SPARK_IDENT_STRING:-$(id -un)}
pid_file=${SPARK_PID_DIR:-$data}/$name.pid

# True if the process is a live server. A process id outlives a crash, and may since have gone to another program.
is_server() {
  local state
  if [[ -d /proc/self ]]; then
    state=$(cat "/proc/$1/stat" 2>/dev/null) && [[ $state == *"(thriftserver) "[^Z]* ]]
  else
    state=$(ps -p "$1" -o stat= -o comm= 2>/dev/null) && [[ $state == [^Z]*thriftserver* ]]
  fi
}
