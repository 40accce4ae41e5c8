#!/bin/sh
# Run from the project's folder. The ceiling keeps git from using a repository above it.
set -eu
GIT_CEILING_DIRECTORIES="$(dirname "$PWD")" git apply "$(dirname "$0")/fix.patch"
