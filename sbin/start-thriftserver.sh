#!/usr/bin/env bash
# Starts the server in the background and waits until it answers. Takes the flags of bin/thriftserver.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/instance.sh"
binary=$home/bin/thriftserver

if [[ -f $home/go.mod ]]; then
  sources=(-name '*.go' -o -name go.mod -o -path '*/migrations/*' -o -path '*/web/page/*' -o -path '*/builtin/reference/*')
  if [[ ! -x $binary || -n $(find "$home" \( "${sources[@]}" \) -newer "$binary" -print -quit) ]]; then
    command -v go >/dev/null || { echo "Building Skep needs Go: see https://go.dev/dl/" >&2; exit 1; }
    echo "Building $binary"
    (cd "$home" && CGO_ENABLED=0 go build -o "$binary" ./cmd/thriftserver)
    touch "$binary"
  fi
fi

for arg in "$@"; do
  case $arg in
    -h | --help) exec "$binary" --help ;;
    skep.data.dir=* | --*conf=skep.data.dir=*) data=${arg#*skep.data.dir=} ;;
  esac
done
[[ -z ${SPARK_NO_DAEMONIZE+set} ]] || exec "$binary" "$@"

if [[ -f $pid_file ]] && is_server "$(<"$pid_file")"; then
  echo "Skep is already running as process $(<"$pid_file"). Stop it first, or set SPARK_IDENT_STRING to start another." >&2
  exit 1
fi

log=${SPARK_LOG_DIR:-$data/logs}/$name.log
mkdir -p "$(dirname "$log")" "$(dirname "$pid_file")"
[[ ! -f $log ]] || mv "$log" "$log.1"
: >"$log"
set -m # a process group of its own keeps the terminal's Ctrl-C from the server
nohup "$binary" "$@" >>"$log" 2>&1 </dev/null &
pid=$!
set +m
echo "$pid" >"$pid_file"

until grep -q '^Skep is ready' "$log"; do
  if ! kill -0 "$pid" 2>/dev/null; then
    rm -f "$pid_file"
    echo "Skep did not start." >&2
    cat "$log" >&2
    exit 1
  fi
  sleep 0.01
done
echo "Logging to $log"
cat "$log"
