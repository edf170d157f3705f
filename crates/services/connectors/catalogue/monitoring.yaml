keywords: monitoring observability alert
apps:
  - id: sentry
    name: Sentry
    description: Errors, crashes, stack traces, performance and releases.
    docs_url: https://github.com/getsentry/sentry-mcp
    connector:
      provider: mcp
      url: https://mcp.sentry.dev/mcp
      auth: { type: oauth }

  - id: datadog
    name: Datadog
    description: Logs, metrics, traces, monitors and incidents.
    docs_url: https://github.com/datadog-labs/claude-code-plugin
    setup:
      - Outside the US1 site, put your site's host in the connector's `url`, such as `mcp.datadoghq.eu`.
    connector:
      provider: mcp
      url: https://mcp.datadoghq.com/v1/mcp
      auth: { type: oauth }

  - id: grafana
    name: Grafana Cloud
    description: Dashboards, alerts, Prometheus metrics and Loki logs.
    docs_url: https://github.com/grafana/mcp-grafana
    connector:
      provider: mcp
      url: https://mcp.grafana.com/mcp
      auth: { type: oauth }

  - id: new-relic
    name: New Relic
    description: Application performance, logs, alerts and NRQL queries.
    docs_url: https://github.com/newrelic/claude-code-plugin
    connector:
      provider: mcp
      url: https://mcp.newrelic.com/mcp/
      auth: { type: oauth }

  - id: pagerduty
    name: PagerDuty
    description: Incidents, services, on-call schedules and escalation policies.
    docs_url: https://github.com/PagerDuty/claude-code-plugins
    setup:
      - Create a user API token in PagerDuty, under My Profile and User Settings.
    connector:
      provider: mcp
      url: https://mcp.pagerduty.com/mcp
      auth:
        type: api_key
        name: Authorization
        prefix: "Token token="

  - id: better-stack
    name: Better Stack
    description: Uptime monitors, incidents, on-call, logs and status pages.
    docs_url: https://github.com/BetterStackHQ/cursor-plugin
    connector:
      provider: mcp
      url: https://mcp.betterstack.com
      auth: { type: oauth }

  - id: rootly
    name: Rootly
    description: Incidents, alerts, on-call shifts and retrospectives.
    docs_url: https://github.com/Rootly-AI-Labs/rootly-claude-plugin
    setup:
      - Create a token in Rootly's settings, under API Keys.
    connector:
      provider: mcp
      url: https://mcp.rootly.com/mcp
      auth: { type: bearer }

  - id: axiom
    name: Axiom
    description: Query logs, traces and events, and check monitors.
    docs_url: https://github.com/axiomhq/mcp
    connector:
      provider: mcp
      url: https://mcp.axiom.co/mcp
      auth: { type: oauth }
