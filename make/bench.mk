# Speed and size as ratios from one run. It installs Mosquitto and Node-RED. SOAK sets the soak run's length.
SOAK ?= 1m

bench: build
	READBACK_BIN=$(CURDIR)/bin/gateway $(GO) test -tags slow -run '^$$' -bench . -benchtime 1x -timeout 0 ./bench -soak $(SOAK)
