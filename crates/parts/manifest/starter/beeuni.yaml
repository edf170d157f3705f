version: 1
default_agent: builder
agents:
  builder:            # its prompt is agents/builder.md
    secrets: all      # all, none or a list of names
    skills: all       # likewise; a skill is skills/<name>/SKILL.md
    connectors: all   # likewise; `beeuni connectors add` declares one
    network: public   # public, none or a list of hosts
