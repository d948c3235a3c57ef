# It needs a model under llm: in the config, and a token: gateway token create watchman --risk reversible
instruction: The garage has been open for ten minutes after dark. Check whether anyone is there, and tell me.
triggers:
  - when: {device: garage, above: 0, for: 10m}
    during: dark
token: watchman
budget: {wakes: 6/24h, turns: 6, tokens: 20000}
