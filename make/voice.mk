FUZZ_TIME ?= 20s

.PHONY: fuzz-voice

# `make test` runs only the seeds. This feeds the Wyoming decoder mutations of them.
fuzz-voice:
	$(GO) test -run '^$$' -fuzz FuzzFrames -fuzztime $(FUZZ_TIME) -fuzzminimizetime 20x ./internal/front/wyoming
