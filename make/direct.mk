# ESPHome and Matter. Their real peers take minutes to install and to run, so `make interop` leaves them out.
.PHONY: interop-esphome interop-matter bench-direct fuzz-direct lint-matter

interop-esphome interop-matter: interop-%: build
	READBACK_BIN=$(CURDIR)/bin/gateway $(GO) test -tags slow -count=1 -timeout 20m -skip TestCost ./interop/$*

# A verified write beside the bare command and read, on the same peers.
bench-direct: build
	READBACK_BIN=$(CURDIR)/bin/gateway $(GO) test -tags slow -count=1 -timeout 20m -p 1 -v -run TestCost ./interop/esphome ./interop/matter

fuzz-direct: FUZZTIME ?= 20s
fuzz-direct:
	for package in internal/transport/espconn drivers/esphome internal/transport/matterconn drivers/matter; do \
		$(GO) test -run '^$$' -fuzz . -fuzztime $(FUZZTIME) -fuzzminimizetime 20x ./$$package || exit; \
	done

# The device is checked with the dashboard's tools.
lint:: lint-matter

lint-matter: $(PAGE_BIN)/tsc
	cd interop/matter && $(PAGE_BIN)/biome check --error-on-warnings . && $(PAGE_BIN)/tsc -p .
