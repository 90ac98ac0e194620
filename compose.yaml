# Postgres, Redpanda and one pgweir job, for trying things on one machine: every port is on loopback.
#
#   docker compose --profile rides up    also sends generated rides; the page is at http://localhost:8081
name: pgweir

x-pgweir: &pgweir
  build: .
  environment:
    PGWEIR_KAFKA: redpanda:29092
    PGWEIR_POSTGRES: postgres://postgres:postgres@postgres:5432/postgres?sslmode=disable
  volumes:
    - ./examples:/examples:ro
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
    image: redpandadata/redpanda:v25.2.1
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
    image: redpandadata/redpanda:v25.2.1
    entrypoint: [sh, -c]
    command: ["rpk topic describe rides || rpk topic create rides --partitions 3"]
    environment:
      RPK_BROKERS: redpanda:29092
    depends_on:
      redpanda:
        condition: service_healthy

  pgweir:
    <<: *pgweir
    command: [run, "/examples/${JOB:-live_revenue.sql}", --http, "0.0.0.0:8081"]
    ports:
      - 127.0.0.1:${HTTP_PORT:-8081}:8081
    healthcheck:
      test: [CMD, pgweir, health, "http://127.0.0.1:8081/healthz"]
      interval: 5s
      start_period: 30s

  rides:
    <<: *pgweir
    profiles: [rides]
    command: [produce, rides]

volumes:
  postgres:
  redpanda:
