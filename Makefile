MODULE := github.com/bobbin/bobbin

.PHONY: build dist test test-dist test-full lint bench bench-locality chaos soak generate references

build:
	CGO_ENABLED=0 go build -o bin/bobbin ./cmd/bobbin

# Static archives for Linux and macOS, and Debian packages, in dist/. Needs GoReleaser 2.
# It is told the version, because it finds none in a repository that has no remote.
dist: export COMMIT_TIME = $(shell git log -1 --format=%ct)
dist: export VERSION ?= $(shell git describe --tags --abbrev=0 2>/dev/null || echo v0.0.0)+$(COMMIT_TIME).$(shell git rev-parse --short HEAD)
dist:
	goreleaser release --snapshot --clean --parallelism 1

# Runs a job with the binary from the archive, from the package and from `go install`, after `make dist`.
test-dist:
	CI=true go test -count 1 -timeout 18m ./integration/manual -run TestPackaged -args -dist $(CURDIR)/dist

# Every test. Those against real Hadoop need Java and Maven, and skip without them.
test:
	go test -count 1 -timeout 18m ./...

# The same under the race detector, with the slow tests and no skips for missing tools.
test-full:
	CI=true BOBBIN_TEST_FULL=1 go test -race -count 1 -timeout 60m ./...

# The linter's cache holds absolute paths, so one that another checkout filled reports files that are not ours.
lint: export GOLANGCI_LINT_CACHE ?= $(CURDIR)/bin/lint-cache
lint:
	golangci-lint run ./...
	go vet ./...

# Bobbin against Hadoop, Spark, DuckDB and GNU sort. It resumes from bin/bench.jsonl; ARGS=--help lists the options.
bench:
	go run ./integration/bench $(ARGS)

# The placement policies on throttled hosts. It resumes from bin/locality.jsonl; ARGS=--help lists the options.
bench-locality:
	go run ./integration/locality $(ARGS)

# Jobs under seeded faults. It resumes from bin/chaos/results.jsonl; ARGS=--help lists the options.
chaos:
	go run ./integration/chaos $(ARGS)

# Whether the daemons level off over 2,000 jobs.
soak:
	go run ./integration/chaos --soak 2000 $(ARGS)

# Needs protoc and thrift 0.22. `make generate PKG=internal/pb/yarnpb` regenerates one package.
PKG ?= internal/pb internal/thrift
generate:
	go build -o bin/protoc-gen-go google.golang.org/protobuf/cmd/protoc-gen-go
	set -e; for idl in $$(find $(PKG) -name '*.proto'); do \
		protoc --plugin=bin/protoc-gen-go -I . --go_out=. --go_opt=paths=source_relative $$idl; \
	done
	set -e; for idl in $$(find $(PKG) -name '*.thrift'); do \
		thrift --gen go:skip_remote,package_prefix=$(MODULE)/internal/thrift/ -I internal/thrift -out internal/thrift $$idl; \
		gofmt -w $$(dirname $$idl); \
	done
	$(MAKE) references

# The manual's pages of commands and keys.
references: build
	bin/bobbin reference >docs/commands.md
	bin/bobbin conf reference >docs/configuration.md
