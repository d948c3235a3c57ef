# Release builds, and the proofs that run them under emulation. Each installs the Debian packages that it needs.
.PHONY: dist prove-binaries prove-pi FORCE

VERSION ?= $(shell git describe --tags --exact-match --match 'v[0-9]*' 2>/dev/null | sed 's/^v//; s/-/~/' | grep . \
	|| TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M --format=0~git%cd.%h 2>/dev/null || echo 0)
DIST_ARCHES := arm64 armv6 amd64

# The ARMv6 build also serves ARMv7. Debian's armhf compiler would link ARMv7 code into it, so it uses armel's.
dist/gateway-linux-arm64: CROSS = GOARCH=arm64 CC=aarch64-linux-gnu-gcc
dist/gateway-linux-arm64: NEEDS = aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu libc6-dev-arm64-cross
dist/gateway-linux-armv6: CROSS = GOARCH=arm GOARM=6 CC=arm-linux-gnueabi-gcc
dist/gateway-linux-armv6: NEEDS = arm-linux-gnueabi-gcc gcc-arm-linux-gnueabi libc6-dev-armel-cross
dist/gateway-linux-amd64: CROSS = GOARCH=amd64 CC=x86_64-linux-gnu-gcc
dist/gateway-linux-amd64: NEEDS = x86_64-linux-gnu-gcc gcc-x86-64-linux-gnu libc6-dev-amd64-cross

$(DIST_ARCHES:%=dist/gateway-linux-%): FORCE
	packaging/need $(NEEDS)
	CGO_ENABLED=1 GOOS=linux $(CROSS) $(GO) build -trimpath -tags sqlite_omit_load_extension,osusergo,netgo \
		-ldflags '-s -w -X main.version=$(VERSION) -linkmode external -extldflags -static' -o $@ ./cmd/gateway

bin/nfpm: tools/go.mod
	cd tools && $(GO) build -o ../$@ github.com/goreleaser/nfpm/v2/cmd/nfpm

dist/readback_arm64.deb: dist/gateway-linux-arm64
dist/readback_armhf.deb: dist/gateway-linux-armv6
dist/readback_amd64.deb: dist/gateway-linux-amd64
dist/readback_%.deb: bin/nfpm
	VERSION=$(VERSION) DEB_ARCH=$* BINARY=$(filter dist/gateway-%,$^) bin/nfpm package -f packaging/nfpm.yaml -p deb -t $@

dist: dist/readback_arm64.deb dist/readback_armhf.deb dist/readback_amd64.deb
	cd dist && sha256sum gateway-linux-* readback_*.deb > SHA256SUMS

# Each packaged binary on its CPU, under qemu-user, and the unit under systemd-analyze.
prove-binaries: dist
	$(GO) test -tags slow -count=1 -v -run 'TestBinaries|TestUnit|TestSource' -timeout 20m ./interop/pi

# The package of a released commit, built by that commit's own rules. Its source must not stay, or the tests would read it.
bin/releases/%/dist/readback_arm64.deb: SOURCE = bin/releases/$*/source
bin/releases/%/dist/readback_arm64.deb: | bin/nfpm
	mkdir -p $(SOURCE)/bin $(@D)
	git archive $* | tar -x -C $(SOURCE)
	cp bin/nfpm $(SOURCE)/bin/
	$(MAKE) -C $(SOURCE) dist/readback_arm64.deb VERSION=0~git0.$*
	mv $(SOURCE)/dist/readback_arm64.deb $@
	rm -r $(SOURCE)

# The arm64 package on a real kernel and systemd, under qemu-system, with its pins watched from outside.
prove-pi: dist/readback_arm64.deb bin/releases/783c836/dist/readback_arm64.deb
	$(GO) test -tags slow -count=1 -v -run TestGuest -timeout 45m ./interop/pi

lint::
	packaging/need shellcheck shellcheck
	shellcheck packaging/need packaging/debian/*
