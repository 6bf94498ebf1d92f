# From the repository's root: docker build -f deploy/Dockerfile -t witan .
FROM golang:1.26-alpine AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -trimpath -o /peer ./cmd/peer

# Alpine rather than scratch: command reviewers and notify.command need a shell.
FROM alpine:3.22
RUN adduser -D -u 10001 -h /var/lib/witan witan
COPY --from=build /peer /usr/local/bin/peer
USER 10001:10001
# The home is a folder inside the volume, whose own mode the peer may not control.
VOLUME /var/lib/witan
# The API stays inside the container until it is given an address, and with that a certificate.
ENV WITAN_HOME=/var/lib/witan/home \
    WITAN_LISTEN=/ip4/0.0.0.0/tcp/7420,/ip4/0.0.0.0/udp/7420/quic-v1 \
    WITAN_API=127.0.0.1:7421 \
    WITAN_METRICS=127.0.0.1:7422 \
    WITAN_LOG_FORMAT=json
EXPOSE 7420/tcp 7420/udp 7421/tcp
HEALTHCHECK CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:7422/healthz"]
ENTRYPOINT ["peer"]
CMD ["up"]
