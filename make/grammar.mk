.PHONY: eval fuzz-grammar bench-grammar

# Scores the grammar on a folder of labelled sentences: make eval DIR=my-sentences
eval: DIR ?= configs/eval
eval: SET_ASIDE ?= massive,mindmeld,heating-mindmeld
eval: build
	bin/gateway eval $(DIR) --set-aside $(SET_ASIDE)

fuzz-grammar: FUZZTIME ?= 1m
fuzz-grammar:
	$(GO) test -run '^$$' -fuzz FuzzUnderstand -fuzztime $(FUZZTIME) -fuzzminimizetime 1x ./agent/internal/grammar

bench-grammar:
	$(GO) test -run '^$$' -bench . -benchmem ./agent/internal/grammar
