.PHONY: eval-model lint-mcp

# Scores a real model in the style LLM_STYLE: on faulty devices, a standing order, and SAMPLE sentences of CORPUS. See docs/agent.md.
# LLM_URL, LLM_MODEL and LLM_KEY name an endpoint. Without them it starts llama.cpp on LLM_GGUF, or on a model that it downloads.
eval-model: build
	READBACK_BIN=$(CURDIR)/bin/gateway $(GO) test -tags slow -count=1 -timeout 0 -v ./interop/model

# The MCP client in interop/ is checked against the SDK's own types, with the page's tools.
MCP_LINT := bin/mcp-lint

lint:: lint-mcp

lint-mcp: $(PAGE_BIN)/tsc
	mkdir -p $(MCP_LINT)
	cp interop/mcp/package.json interop/mcp/client.mjs $(MCP_LINT)
	npm install --prefix $(MCP_LINT) --no-audit --no-fund --ignore-scripts
	cd interop/mcp && $(PAGE_BIN)/biome check --error-on-warnings --indent-style space --line-width 140 client.mjs
	cd $(MCP_LINT) && $(PAGE_BIN)/tsc --allowJs --checkJs --noEmit --strict --skipLibCheck --module nodenext --types node client.mjs
