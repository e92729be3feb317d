FROM python:3.12.11-slim-bookworm

# .dockerignore lets in only what the wheel is built from.
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src
RUN useradd --uid 1000 --user-group farm && install -d -o farm -g farm /farm

USER 1000:1000
# Every command finds ./farm.toml here: the user's, or the one that the demo writes.
WORKDIR /farm

# Loopback is the container's own, so Prometheus could not reach the usual address.
ENV FARM_METRICS=0.0.0.0:9464
EXPOSE 9464

# http.client, unlike urllib, ignores the proxy variables that Docker may set.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client, sys; c = http.client.HTTPConnection('127.0.0.1:9464'); c.request('GET', '/healthz'); sys.exit(c.getresponse().status != 200)"]

CMD ["sh", "-c", "exec farm ${FARM_COMMAND:-demo --dir .}"]
