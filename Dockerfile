# Braid's image. With no database URLs set it serves from SQLite in /data;
# compose.yaml runs it with the four servers.

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# The mounts keep compiled dependencies between builds, so the binary is copied out of them.
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked && cp target/release/braid /usr/local/bin/braid

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /data braid
COPY --from=build /usr/local/bin/braid /usr/local/bin/braid
COPY LICENSE /usr/share/doc/braid/LICENSE

USER 10001:10001
WORKDIR /data
ENV BRAID_LISTEN=0.0.0.0:8080 BRAID_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
# Liveness, not /readyz: a database's outage is no reason to restart Braid.
HEALTHCHECK --interval=10s --timeout=3s \
    CMD curl --fail --silent --insecure "http${BRAID_TLS_CERT:+s}://$BRAID_LISTEN/healthz"
ENTRYPOINT ["braid"]
CMD ["serve"]
