# The scripts in interop/homekit are checked with the tools that make/dashboard.mk installs.
FUZZ_TIME ?= 20s

.PHONY: lint-homekit fuzz-homekit

lint:: lint-homekit

lint-homekit: $(PAGE_BIN)/tsc
	cd interop/homekit && $(PAGE_BIN)/biome check --error-on-warnings . && $(PAGE_BIN)/tsc -p .

fuzz-homekit:
	for target in FuzzTLV FuzzFrames FuzzMessage; do \
		$(GO) test -run '^$$' -fuzz $$target -fuzztime $(FUZZ_TIME) -fuzzminimizetime 20x ./internal/transport/hapconn || exit 1; \
	done
