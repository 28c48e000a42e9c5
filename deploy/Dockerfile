# From the top of the checkout: docker build --file deploy/Dockerfile --tag bottega .

FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/root/.cache/bottega-build \
    scripts/release /release

# A sandbox sees this image's /usr. Install here whatever else your skills run.
FROM debian:bookworm-slim
RUN --mount=from=build,source=/release,target=/release \
    apt-get update \
    && apt-get install -y --no-install-recommends systemd-standalone-sysusers curl nodejs npm /release/*.deb \
    && rm -rf /var/lib/apt/lists/*

USER bottega
WORKDIR /var/lib/bottega
RUN bottega doctor --fix --only python && mkdir data

ENV BOTTEGA_LISTEN=0.0.0.0:8470 BOTTEGA_DATA_DIR=/var/lib/bottega/data
VOLUME /var/lib/bottega/data
EXPOSE 8470
HEALTHCHECK --interval=10s --start-period=30s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8470/readyz"]
ENTRYPOINT ["bottega"]
CMD ["serve"]
