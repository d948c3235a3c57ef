.PHONY: census

# Every Zigbee model with a supported kind, against the real bridge and converters. `make interop` runs a sample.
# CENSUS=-census.list also names each model that does not verify.
census:
	$(GO) test -tags interop -count=1 -timeout 30m -v -run TestCensus ./interop/zigbee -census.step 1 $(CENSUS)
