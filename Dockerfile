# The code check reads the syntax of the Python that it runs on, so keep this one current.
ARG BASE=python:3.14-slim-bookworm

FROM ${BASE} AS build
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv==0.13.15
ENV UV_PROJECT_ENVIRONMENT=/opt/leaklab UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN /opt/uv/bin/uv sync --locked --no-dev --extra postgres --no-install-project
COPY README.md LICENSE ./
COPY app app
COPY templates templates
COPY static static
COPY data data
RUN /opt/uv/bin/uv sync --locked --no-dev --extra postgres --no-editable \
  && /opt/leaklab/bin/leaklab warm /opt/leaklab/first-results.zip

FROM ${BASE}
COPY --from=build /opt/leaklab /opt/leaklab
# Writable by any user id, because some platforms pick their own.
RUN install -d -m 0777 /data
ENV PATH=/opt/leaklab/bin:$PATH LEAKLAB_HOST=0.0.0.0 LEAKLAB_DATA_DIR=/data PYTHONUNBUFFERED=1 \
  LEAKLAB_FIRST_RESULTS=/opt/leaklab/first-results.zip
USER 10001:10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=60s \
  CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.getenv('LEAKLAB_PORT') or 8000)); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["leaklab"]
