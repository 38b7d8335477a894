#!/bin/sh
# Creates the namespace if it is not there. A closed saga can be resumed for as long as the retention.
set -eu

for _ in $(seq 60); do
  if temporal operator namespace describe --namespace "${TEMPORAL_NAMESPACE:=default}" >/dev/null 2>&1; then exit 0; fi
  temporal operator namespace create --namespace "$TEMPORAL_NAMESPACE" --retention 720h || true
  sleep 1
done
exit 1
