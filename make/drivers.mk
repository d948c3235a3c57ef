.PHONY: lint-zigbee fuzz-drivers

lint:: lint-zigbee

# The radio's stand-in is checked with the dashboard's tools.
lint-zigbee: $(PAGE_BIN)/tsc
	cd interop/zigbee && $(PAGE_BIN)/biome check --error-on-warnings . && $(PAGE_BIN)/tsc -p .

# `make test` runs only the seeds. This feeds each decoder mutations of them.
FUZZTIME ?= 30s
fuzz-drivers:
	for package in internal/catalog internal/setup/discover; do \
		$(GO) test -run '^$$' -fuzz FuzzMessages -fuzztime $(FUZZTIME) ./$$package || exit; \
	done
