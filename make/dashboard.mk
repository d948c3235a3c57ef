# The page needs no build. Only its lint needs Node.
BIOME_VERSION := 2.6.11
TYPESCRIPT_VERSION := 7.1.2
PAGE_TOOLS := $(CURDIR)/bin/page-tools-$(BIOME_VERSION)-$(TYPESCRIPT_VERSION)
PAGE_BIN := $(PAGE_TOOLS)/node_modules/.bin

.PHONY: lint-page format-page screenshots bench-page

$(PAGE_BIN)/tsc:
	npm install --prefix $(PAGE_TOOLS) --no-audit --no-fund --ignore-scripts \
		@biomejs/biome@$(BIOME_VERSION) typescript@$(TYPESCRIPT_VERSION)

lint:: lint-page

lint-page: $(PAGE_BIN)/tsc
	cd internal/front/dashboard && $(PAGE_BIN)/biome check --error-on-warnings . && $(PAGE_BIN)/tsc -p .

format-page: $(PAGE_BIN)/tsc
	cd internal/front/dashboard && $(PAGE_BIN)/biome check --write .

# Every view at each size, light and dark, and moments of the journeys, into bin/screenshots.
screenshots: build
	READBACK_BIN=$(CURDIR)/bin/gateway READBACK_SCREENSHOTS=$(CURDIR)/bin/screenshots \
		$(GO) test -tags interop -count=1 ./interop/dashboard

# What a frame costs while 300 lights change.
bench-page: build
	READBACK_BIN=$(CURDIR)/bin/gateway $(GO) test -tags interop -count=1 -v -run LargeHouse ./interop/dashboard
