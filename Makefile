VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
COMPOSE ?= docker compose
export VERSION COMPOSE

# compose.yaml takes a job as a folder and a name in it. Here JOB may also be a path, which is split into the two.
ifneq ($(findstring /,$(JOB)),)
job_path := $(patsubst ~/%,$(HOME)/%,$(JOB))
override JOB_DIR := $(shell test -f "$(job_path)" && cd "$$(dirname "$(job_path)")" && pwd)
override JOB := $(shell basename "$(job_path)")
export JOB_DIR JOB
ifeq ($(JOB_DIR),)
$(error JOB is $(job_path), and there is no such file)
endif
endif

# A script needs the image that has Python.
ifneq ($(filter %.py,$(JOB)),)
export IMAGE_TARGET ?= python
endif

.DEFAULT_GOAL := help
.PHONY: help demo image up down stop start clean job aggregation_job psql test lint lint-python pyflink-conformance peers chaos generated soak flink-conformance bench dist

help: ## List these targets
	@awk -F ':.*## ' '/^##@/ {print "\n" substr($$0, 5)} /^[a-z_-]+:.*## / {printf "  %-18s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

demo: ## Watch the whole pipeline live; needs only Go
	go build -o pgweir . && exec ./pgweir demo $(ARGS)

##@ With Docker

image: ## Build pgweir's image
	$(COMPOSE) build pgweir

up: image ## Start Postgres, Redpanda and a job (PROFILE=rides also sends rides; JOB=path/to/job.sql; INSTANCES=2)
	@scripts/compose-env
	$(COMPOSE) $(if $(PROFILE),--profile $(PROFILE)) up --detach --wait $(if $(INSTANCES),--scale pgweir=$(INSTANCES))
	@echo "The page is at http://$$($(COMPOSE) port page 8081). To use these servers from here:"
	@echo "  export PGWEIR_KAFKA=$$($(COMPOSE) port redpanda 9092) PGWEIR_POSTGRES=postgres://postgres:postgres@$$($(COMPOSE) port postgres 5432)/postgres"

down: ## Remove the containers and keep the data
	$(COMPOSE) --profile '*' down

stop: ## Stop the containers
	$(COMPOSE) --profile '*' stop

start: ## Start the stopped containers
	$(COMPOSE) $(if $(PROFILE),--profile $(PROFILE)) start

clean: ## Remove what was built, the containers, their image and their data
	rm -rf dist .build
	$(COMPOSE) --profile '*' down --volumes --rmi local

job: image ## Run examples/pass_through.sql until Ctrl-C, with its page on port 8082
	@scripts/compose-env
	$(COMPOSE) run --rm --service-ports job

aggregation_job: image ## Run examples/hourly_revenue.sql until Ctrl-C, with its page on port 8083
	@scripts/compose-env
	$(COMPOSE) run --rm --service-ports aggregation_job

psql: ## Open psql on the results
	$(COMPOSE) exec postgres psql --username postgres

##@ Checks

# The tests of every package run this one build of the program.
test_binary = $(CURDIR)/.build/pgweir$(shell go env GOEXE)

test: ## Run all tests (ARGS=-race passes flags to go test)
	@go run ./internal/testenv/describe
	go build -buildvcs=false $(filter -race,$(ARGS)) -o "$(test_binary)" .
	PGWEIR_TEST_BINARY="$${PGWEIR_TEST_BINARY:-$(test_binary)}" go test -count=1 -timeout 30m $(ARGS) ./...

lint: ## Run golangci-lint v2
	golangci-lint run

lint-python: ## Run ruff and mypy on the stand-in for PyFlink
	cd internal/python/standin && ruff check --no-cache . ../../../examples && ruff format --no-cache --check . && mypy

##@ On real Kafka and Postgres (these need Java 17, Maven and Postgres)

peers: ## Test against real Debezium, a schema registry and older Kafkas, from Maven Central
	scripts/peers $(ARGS)

chaos: ## Inject hundreds of faults and account for every record
	go test -tags chaos -count=1 -timeout 3h -v ./e2e/chaos -run TestChaos $(ARGS)

generated: ## Compare 20,000 drawn queries with Postgres' batch answers
	go test -count=1 -timeout 6h ./e2e/generated -queries 20000 $(ARGS)

soak: ## Run for 20 minutes and check that nothing grows
	go test -tags chaos -count=1 -timeout 3h -v ./e2e/chaos -run TestSoak $(ARGS)

flink-conformance: ## Check the cases on real Flink (CASE=folder picks one; WRITE=1 writes its expected files)
	scripts/with-servers go test -tags flink -count=1 -timeout 1h -v ./bench/jvm -run TestFlinkConformance \
		-args $(if $(CASE),-case $(if $(wildcard $(CASE)/job.sql),$(abspath $(CASE)),$(CASE))) $(if $(WRITE),-write)

pyflink-conformance: ## Have real PyFlink write the rows that the Table API tests expect (needs micromamba)
	scripts/pyflink-conformance

bench: ## Measure pgweir beside Flink (ARGS=-h lists the choices)
	scripts/with-servers go run ./bench $(ARGS)

##@ Release

dist: ## Build static binaries, archives and checksums in dist/
	scripts/dist $(VERSION)
