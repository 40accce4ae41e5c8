name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    # .ci/run installs Debian's packages, as root.
    container: python:3.11-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade tests run the first release
      - name: Trust the checkout, which belongs to the runner's user
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run

  image:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - name: Lint the Dockerfile
        run: docker run --rm --interactive hadolint/hadolint:v2.15.1 < Dockerfile
      - name: Build within ten minutes
        run: timeout 600 docker build --tag guardian .
      - name: Start it on another port, and wait for its health check
        run: |
          docker run --detach --name guardian --env PORT=8000 guardian
          for _ in $(seq 60); do
            [ "$(docker inspect --format '{{.State.Health.Status}}' guardian)" = healthy ] && exit 0
            sleep 2
          done
          exit 1
      - name: Play an episode of each family, as uid 1000
        run: |
          test "$(docker exec guardian id -u)" = 1000
          docker exec --interactive guardian python3 - http://127.0.0.1:8000 < tests/packaging/try_server.py
      - if: failure()
        run: docker logs guardian
