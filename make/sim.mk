# `make test` runs the example scenarios and a slice of the campaign. These run the rest.
.PHONY: scenarios chaos mutations

scenarios: build
	bin/gateway sim run configs/scenarios configs/townhouse/winter.yaml

# Requests that meet a stopped gateway get no receipt, so a million writes take a few more.
WRITES ?= 1100000
SEED ?= 1
chaos: build
	bin/gateway sim chaos --seed $(SEED) --writes $(WRITES) --baselines

# Each part that is taken out must break its promise. A repeated one-shot shows in about one seed of five.
mutations: build
	bin/gateway sim chaos --reproduce=false --writes 10000 --variant no-reread | grep -E '^  false verified +[1-9]'
	bin/gateway sim chaos --reproduce=false --writes 50000 --variant no-atomic-interlock | grep -E '^  limit broken +[1-9]'
	bin/gateway sim chaos --reproduce=false --writes 50000 --variant no-sync | grep -E '^  one-shot repeated +[1-9]'
	bin/gateway sim chaos --reproduce=false --writes 5000 --variant no-log-queue | grep -E '^  stop held up +[1-9]'
	bin/gateway sim chaos --reproduce=false --writes 100000 --variant no-marker | grep -E '^  event lost +[1-9]'
	bin/gateway sim run --variant no-gaps internal/lab/scenario/testdata/gap_ends_evidence.yaml | grep 'false verified'
	bin/gateway sim chaos --reproduce=false --writes 20000 --variant no-trips | grep -E '^  trip missed +[1-9]'
	bin/gateway sim chaos --reproduce=false --writes 5000 --variant no-recovery | grep -E '^  left unusable +[1-9]'
