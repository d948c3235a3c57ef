# The page is served as it is written. Only its lint needs Node.
BIOME_VERSION := 2.6.11
TYPESCRIPT_VERSION := 7.1.2
PAGE_TOOLS := $(CURDIR)/bin/page-tools-$(BIOME_VERSION)-$(TYPESCRIPT_VERSION)
PAGE_BIN := $(PAGE_TOOLS)/node_modules/.bin

.PHONY: lint-page format-page screenshots

$(PAGE_BIN)/tsc:
	npm install --prefix $(PAGE_TOOLS) --no-audit --no-fund --ignore-scripts \
		@biomejs/biome@$(BIOME_VERSION) typescript@$(TYPESCRIPT_VERSION)

lint:: lint-page

lint-page: $(PAGE_BIN)/tsc
	cd internal/front/dashboard && $(PAGE_BIN)/biome check --error-on-warnings . && $(PAGE_BIN)/tsc -p .

format-page: $(PAGE_BIN)/tsc
	cd internal/front/dashboard && $(PAGE_BIN)/biome check --write .

# Every view at both sizes, light and dark, into bin/screenshots.
screenshots: build
	READBACK_BIN=$(CURDIR)/bin/gateway READBACK_SCREENSHOTS=$(CURDIR)/bin/screenshots \
		$(GO) test -tags interop -count=1 -run TestLooks ./interop/dashboard
