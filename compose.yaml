# Postgres, Redpanda and one pgweir job, for trying things on one machine: every port is on loopback.
#
#   docker compose --profile rides up    also sends generated rides; the page is at http://localhost:8081
#
# docs/compose.md lists the variables.
name: pgweir

x-pgweir: &pgweir
  # The service pgweir builds the image, under this name, for all of them.
  image: ${COMPOSE_PROJECT_NAME}-pgweir
  pull_policy: never
  user: ${RUN_AS:-65532:65532}
  environment:
    PGWEIR_KAFKA: redpanda:29092
    PGWEIR_POSTGRES: postgres://postgres:postgres@postgres:5432/postgres?sslmode=disable
  volumes:
    - ./examples:/examples:ro
    - type: bind
      source: ${JOB_DIR:-./examples}
      target: /jobs
      read_only: true
      bind:
        create_host_path: false
  working_dir: /jobs
  read_only: true
  restart: unless-stopped
  depends_on:
    postgres:
      condition: service_healthy
    topic:
      condition: service_completed_successfully

services:
  postgres:
    image: postgres:18
    command: [postgres, -c, wal_level=logical]
    environment:
      POSTGRES_PASSWORD: postgres
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5432}:5432
    volumes:
      - postgres:/var/lib/postgresql
    restart: unless-stopped
    healthcheck:
      # Over TCP, because the image's set-up first runs a server that listens on a socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 30

  redpanda:
    image: redpandadata/redpanda:v25.3.10
    command:
      - redpanda
      - start
      - --mode=dev-container
      - --smp=1
      - --memory=1G
      - --kafka-addr=inside://0.0.0.0:29092,outside://0.0.0.0:9092
      - --advertise-kafka-addr=inside://redpanda:29092,outside://127.0.0.1:${KAFKA_PORT:-9092}
    ports:
      - 127.0.0.1:${KAFKA_PORT:-9092}:9092
    volumes:
      # Postgres holds offsets into these topics, so the two must be kept and deleted together.
      - redpanda:/var/lib/redpanda/data
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, "rpk cluster health | grep -q 'Healthy:.*true'"]
      interval: 2s
      retries: 30

  topic:
    image: redpandadata/redpanda:v25.3.10
    entrypoint: [sh, -c]
    command: ["rpk topic describe rides || rpk topic create rides --partitions 3"]
    environment:
      RPK_BROKERS: redpanda:29092
    depends_on:
      redpanda:
        condition: service_healthy

  pgweir:
    <<: *pgweir
    build:
      context: .
      target: ${IMAGE_TARGET:-plain}
      args:
        VERSION: ${VERSION:-}
    command: [run, "/jobs/${JOB:-live_revenue.sql}", --http, "0.0.0.0:8081"]
    healthcheck:
      test: [CMD, pgweir, health, "http://127.0.0.1:8081/healthz"]
      interval: 5s
      start_period: 30s

  # Only one container can hold a port of the host, so this one holds the page's, and pgweir is free to scale.
  # A range of ports would not do: Docker moves on to the next port of a range at every restart.
  page:
    image: caddy:2-alpine
    command: [caddy, reverse-proxy, --from, ":8081", --to, "pgweir:8081"]
    ports:
      - 127.0.0.1:${HTTP_PORT:-8081}:8081
    attach: false
    restart: unless-stopped
    depends_on: [pgweir]

  rides:
    <<: *pgweir
    profiles: [rides]
    command: [produce, rides]

  # The next two are for make. Each has one port number inside and outside, so the address that it logs is the host's.
  job:
    <<: *pgweir
    profiles: [job]
    command: [run, /examples/pass_through.sql, --http, "0.0.0.0:${JOB_PORT:-8082}"]
    ports:
      - 127.0.0.1:${JOB_PORT:-8082}:${JOB_PORT:-8082}

  aggregation_job:
    <<: *pgweir
    profiles: [aggregation_job]
    # With on-update, the current hour's rows appear at once and grow.
    command: [run, /examples/hourly_revenue.sql, --set, pgweir.emit=on-update, --http, "0.0.0.0:${AGGREGATION_JOB_PORT:-8083}"]
    ports:
      - 127.0.0.1:${AGGREGATION_JOB_PORT:-8083}:${AGGREGATION_JOB_PORT:-8083}

volumes:
  postgres:
  redpanda:
