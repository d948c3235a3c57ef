# What a release stored and offered is pinned in RELEASES. `make test` and `make lint` hold every later build to it.
RELEASES := cmd/gateway/testdata/releases

.PHONY: pin lint-api

bin/apidiff: tools/go.mod
	cd tools && $(GO) build -o ../$@ golang.org/x/exp/cmd/apidiff

# Builds a released commit, and lets that binary make the files: make pin RELEASE=COMMIT
pin: SOURCE = $(CURDIR)/bin/releases/$(RELEASE)
pin: bin/apidiff
	test -n "$(RELEASE)"
	mkdir -p $(SOURCE) $(RELEASES)/$(RELEASE)/api
	git archive $(RELEASE) | tar -x -C $(SOURCE)
	cd $(SOURCE) && $(GO) build -o bin/gateway ./cmd/gateway
	cd $(SOURCE) && for package in $$($(GO) list ./... | grep -Ev '/(internal|cmd|interop|bench)(/|$$)'); do \
		GOFLAGS=-trimpath $(CURDIR)/bin/apidiff -w $(CURDIR)/$(RELEASES)/$(RELEASE)/api/$$(echo $$package | tr / .) $$package || exit; \
	done
	$(GO) test -tags slow -count=1 -run TestPinRelease ./cmd/gateway -release $(SOURCE)
	rm -r $(SOURCE)

lint:: lint-api

# apidiff lists the incompatible changes, and exits with 0 all the same.
lint-api: bin/apidiff
	for baseline in $(RELEASES)/*/api/*; do \
		broken=$$(bin/apidiff -incompatible $$baseline $$(basename $$baseline | tr . /)) || exit; \
		if test -n "$$broken"; then echo "$$baseline: $$broken"; exit 1; fi; \
	done
