#!/bin/sh
# Fails a CI job if the inventory is wrong, or if the cluster is not as it says. It leaves plan.json for the job to keep.
# Arguments: INVENTORY
set -eu
etcdspray validate -i "$1"
etcdspray plan -i "$1" --detailed-exitcode --format json >plan.json || {
  status=$?
  cat plan.json
  exit $status
}
