# From the repository root: docker build -f integrations/ray_serve/Dockerfile -t contract-guardian-ray .
FROM rayproject/ray:2.61.0-py311

USER root
RUN apt-get update && apt-get install -y --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/*
USER ray

COPY --chown=ray . /tmp/source
RUN pip install --no-cache-dir "/tmp/source[ray]" "ray==2.61.0" && rm -rf /tmp/source
ENV RAY_USAGE_STATS_ENABLED=0 GRADIO_ANALYTICS_ENABLED=False
