VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
COMPOSE ?= docker compose

.DEFAULT_GOAL := help
.PHONY: help demo up down stop start clean job aggregation_job psql test lint chaos soak flink-conformance bench dist

help: ## List these targets
	@awk -F ':.*## ' '/^##@/ {print "\n" substr($$0, 5)} /^[a-z_-]+:.*## / {printf "  %-18s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

demo: ## Watch the whole pipeline live; needs only Go
	go build -o pgweir . && exec ./pgweir demo $(ARGS)

##@ With Docker

up: ## Build and start Postgres, Redpanda and pgweir (PROFILE=rides also sends rides)
	$(COMPOSE) $(if $(PROFILE),--profile $(PROFILE)) up --build --detach --wait

down: ## Remove the containers and keep the data
	$(COMPOSE) --profile '*' down

stop: ## Stop the containers
	$(COMPOSE) --profile '*' stop

start: ## Start the stopped containers
	$(COMPOSE) $(if $(PROFILE),--profile $(PROFILE)) start

clean: ## Remove dist/, the containers, their image and their data
	rm -rf dist
	$(COMPOSE) --profile '*' down --volumes --rmi local

job: ## Run examples/pass_through.sql until Ctrl-C
	$(COMPOSE) run --rm pgweir run /examples/pass_through.sql --http 8081

aggregation_job: ## Run examples/hourly_revenue.sql until Ctrl-C
	$(COMPOSE) run --rm pgweir run /examples/hourly_revenue.sql --http 8081

psql: ## Open psql on the results
	$(COMPOSE) exec postgres psql --username postgres

##@ Checks

test: ## Run all tests (ARGS=-race passes flags to go test)
	@go run ./internal/testenv/describe
	go test -count=1 -timeout 30m $(ARGS) ./...

lint: ## Run golangci-lint v2
	golangci-lint run

##@ On real Kafka and Postgres (these need Java 17, Maven and Postgres)

chaos: ## Inject hundreds of faults and account for every record
	go test -tags chaos -count=1 -timeout 3h -v ./e2e/chaos -run TestChaos $(ARGS)

soak: ## Run for 20 minutes and check that nothing grows
	go test -tags chaos -count=1 -timeout 3h -v ./e2e/chaos -run TestSoak $(ARGS)

flink-conformance: ## Check the cases on real Flink (CASE=folder picks one; WRITE=1 writes its expected files)
	scripts/with-servers go test -tags flink -count=1 -timeout 1h -v ./bench/jvm -run TestFlinkConformance \
		-args $(if $(CASE),-case $(if $(wildcard $(CASE)/job.sql),$(abspath $(CASE)),$(CASE))) $(if $(WRITE),-write)

bench: ## Measure pgweir beside Flink (ARGS=-h lists the choices)
	scripts/with-servers go run ./bench $(ARGS)

##@ Release

dist: ## Build static binaries, archives and checksums in dist/
	scripts/dist $(VERSION)
