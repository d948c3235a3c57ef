# `make demo` and `make test` need only Go, gcc and make. Slower proofs are in make/.
GO ?= go

.PHONY: build demo test lint interop bench clean

build:
	$(GO) build -o bin/gateway ./cmd/gateway

demo: build
	@bin/gateway demo

# The race detector needs an address space that some Pi kernels lack: make test RACE=
RACE ?= -race
test:
	$(GO) test $(RACE) ./...
	$(if $(RACE),$(GO) test -run TestAWinterWeek ./internal/lab/scenario)

bin/golangci-lint: tools/go.mod
	cd tools && $(GO) build -o ../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

lint:: bin/golangci-lint
	$(GO) vet -tags interop,slow ./...
	bin/golangci-lint run

# Real peers. Each test installs and starts what it needs, on loopback or in a namespace of its own.
interop: build
	READBACK_BIN=$(CURDIR)/bin/gateway $(GO) test -tags interop -count=1 -timeout 15m ./interop/...

clean:
	rm -rf bin dist

include $(wildcard make/*.mk)
