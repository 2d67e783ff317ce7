FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv==0.13.15
WORKDIR /src
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY frontend frontend
COPY backend backend
RUN UV_PROJECT_ENVIRONMENT=/app uv sync --locked --no-editable --compile-bytecode

FROM python:3.13-slim
# Debian removes superseded versions, so a pinned git would stop the build at each security update.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 watch \
    && install --directory --mode 1777 /state
COPY --from=build /app /app
ENV PATH=/app/bin:$PATH \
    HERMES_WATCH_HOME=/hermes \
    HERMES_WATCH_STATE_DIR=/state/hermes-watch \
    HERMES_WATCH_HOST=0.0.0.0 \
    HERMES_WATCH_PORT=9330
USER 1000
VOLUME /state
EXPOSE 9330
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['HERMES_WATCH_PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["hermes-watch"]
