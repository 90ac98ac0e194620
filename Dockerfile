FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN version=${VERSION:-$(git describe --tags --always || echo dev)} && commit=$(git rev-parse HEAD || echo unknown) && \
    CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags "-s -w -X main.version=$version -X pgweir/internal/cli.commit=$commit" -o /pgweir .

# For .py jobs: docker build --target python .
FROM python:3.13-slim AS python
COPY --from=build /pgweir /usr/local/bin/pgweir
USER 65532:65532
ENTRYPOINT ["pgweir"]

FROM scratch AS plain
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/share/zoneinfo /usr/share/zoneinfo
COPY --from=build /pgweir /usr/local/bin/pgweir
USER 65532:65532
ENTRYPOINT ["pgweir"]
