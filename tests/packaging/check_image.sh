#!/usr/bin/env bash
# Build the Dockerfile and try the image where no Docker engine or image registry is in reach.
# Run it from the repository root, as root on Debian, with buildah and debootstrap installed.
# Debian's own Python 3.11 stands in for the official base image.
set -euo pipefail

work=$(mktemp -d)
server=
stop() {
  [ $? = 0 ] || tail "$work"/*.log >&2 || true
  [ -z "$server" ] || kill -- "-$server" || true
  wait
  rm -rf --one-file-system "$work"
}
trap stop EXIT
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker
buildah=(buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs)

debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates \
  bookworm "$work/debian" >"$work/debootstrap.log"
cp /etc/ssl/certs/ca-certificates.crt "$work/debian/etc/ssl/certs/"
base=$("${buildah[@]}" from scratch)
"${buildah[@]}" add --quiet "$base" "$work/debian" /
"${buildah[@]}" config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$base"
"${buildah[@]}" commit --quiet --rm "$base" localhost/base

SECONDS=0
"${buildah[@]}" build --pull-never --build-arg BASE=localhost/base --tag localhost/guardian .
echo "built in $SECONDS s"

container=$("${buildah[@]}" from --pull-never localhost/guardian)
port=$(python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])')
inside=("${buildah[@]}" run --env HOST=127.0.0.1 --env "PORT=$port" "$container" --)
setting() {
  "${buildah[@]}" inspect --type image --format "{{range .Docker.Config.$1}}{{println .}}{{end}}" \
    localhost/guardian | grep .
}
mapfile -t command < <(setting Cmd)
mapfile -t health < <(setting Healthcheck.Test | tail -n +2)

[ "$("${inside[@]}" id -u)" = 1000 ]
"${inside[@]}" python3 - <<'PYTHON'
import importlib.util, os
for name in ("asyncio", "fastapi", "api_contract_validator"):
    assert os.path.exists(importlib.util.find_spec(name).cached), f"{name} has no bytecode"
for name in ("torch", "transformers", "trl"):
    assert not importlib.util.find_spec(name), f"{name} is installed"
PYTHON

if "${inside[@]}" "${health[@]}" 2>/dev/null; then
  echo "the health check passes with no server" >&2
  exit 1
fi
setsid "${inside[@]}" "${command[@]}" >"$work/server.log" 2>&1 &
server=$!
for _ in $(seq 60); do
  "${inside[@]}" "${health[@]}" 2>/dev/null && break
  sleep 2
done
"${inside[@]}" "${health[@]}"
"${inside[@]}" python3 - "http://127.0.0.1:$port" <tests/packaging/try_server.py
"${inside[@]}" test -s logs/episodes.jsonl
"${inside[@]}" du -sh /opt/venv
echo "the image works"
