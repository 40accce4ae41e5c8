#!/bin/sh
# Build the image that configs/docker.toml and configs/ollama.toml name.
set -eu
exec docker build --tag contract-guardian-debugging:latest "$@" "$(dirname "$0")"
