#!/usr/bin/env bash
# Stops the server that start-thriftserver.sh started. Open statements get skep.drain.timeout to finish.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/instance.sh"

if [[ -f $pid_file ]] && pid=$(<"$pid_file") && is_server "$pid"; then
  kill -TERM "$pid"
  while is_server "$pid"; do sleep 0.02; done
  echo "Skep has stopped."
else
  echo "Skep is not running."
fi
rm -f "$pid_file"
