# Any Debian base with Python 3.11 and its venv module will do.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
# The dependencies have a layer of their own, so that a change to the source does not fetch them.
COPY server/requirements.txt server/
RUN python3 -m venv /opt/venv \
 && /opt/venv/bin/pip install --compile --no-deps --only-binary :all: -r server/requirements.txt
COPY . .
RUN /opt/venv/bin/pip install --compile --no-deps . \
 && /opt/venv/bin/pip check

FROM ${BASE}
# libseccomp2 confines the debugging tasks' code. Debian drops old versions, so it has no pin.
# The base ships its standard library without bytecode, which uid 1000 could never write.
# hadolint ignore=DL3008
RUN apt-get update \
 && apt-get install --yes --no-install-recommends libseccomp2 \
 && rm -rf /var/lib/apt/lists/* \
 && python3 -m compileall -q -j 0 -x '/tests?/' \
      "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
 && useradd --create-home --uid 1000 guardian
COPY --from=build /opt/venv /opt/venv

# Naming ENABLE_WEB_INTERFACE also keeps `openenv push` from switching it on.
ENV PATH=/opt/venv/bin:${PATH} \
    HOST=0.0.0.0 \
    PORT=7860 \
    PYTHONUNBUFFERED=1 \
    ENABLE_WEB_INTERFACE=false \
    GRADIO_ANALYTICS_ENABLED=False \
    HF_HUB_DISABLE_TELEMETRY=1
USER 1000
WORKDIR /home/guardian
EXPOSE 7860
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
  CMD ["python3", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['PORT'] or 7860)); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["server"]
