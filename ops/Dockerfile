# From the repository's root: docker build -f ops/Dockerfile -t wasmill .

FROM rust:1.100-trixie AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo build --release --locked && cp target/release/wasmill /wasmill

FROM debian:trixie-slim
# Debian keeps only the latest version of each package, so pinning one would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates libssl3t64 tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 /var/cache/wasmill
COPY --from=build /wasmill /usr/local/bin/wasmill
ENV WASMILL_CACHE_DIR=/var/cache/wasmill
USER 10001:10001
WORKDIR /pipeline
ENTRYPOINT ["wasmill"]
CMD ["run", "pipeline.toml"]
