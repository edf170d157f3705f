keywords: product analytics
apps:
  - id: posthog
    name: PostHog
    description: Insights, dashboards, feature flags, experiments and errors.
    docs_url: https://github.com/PostHog/ai-plugin
    connector:
      provider: mcp
      url: https://mcp.posthog.com/mcp
      auth: { type: oauth }

  - id: amplitude
    name: Amplitude
    description: Charts, dashboards, cohorts and experiments.
    docs_url: https://github.com/amplitude/mcp-marketplace
    connector:
      provider: mcp
      url: https://mcp.amplitude.com/mcp
      auth: { type: oauth }

  - id: mixpanel
    name: Mixpanel
    description: Events, funnels, retention and reports.
    docs_url: https://github.com/mixpanel/docs/blob/HEAD/docs/mcp.mdx
    setup:
      - If your organization has MCP turned off, an admin turns it on in the organization's settings.
    connector:
      provider: mcp
      url: https://mcp.mixpanel.com/mcp
      auth: { type: oauth }
