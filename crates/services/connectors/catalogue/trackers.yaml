keywords: issue tracker ticket task bug project management
apps:
  - id: linear
    name: Linear
    description: Issues, projects, cycles and comments.
    docs_url: https://github.com/linear/cursor-plugin
    connector:
      provider: mcp
      url: https://mcp.linear.app/mcp
      auth: { type: oauth }

  - id: jira
    aliases: [atlassian, confluence]
    name: Jira and Confluence
    description: Jira issues, sprints and searches, and Confluence wiki pages, on Atlassian Cloud.
    docs_url: https://github.com/atlassian/atlassian-mcp-server
    setup:
      - >-
        An organization admin adds Beeuni's domain to the trusted ones, in Atlassian Administration under Rovo MCP
        server.
    connector:
      provider: mcp
      url: https://mcp.atlassian.com/v1/mcp/authv2
      auth: { type: oauth }

  - id: asana
    name: Asana
    description: Tasks, projects, portfolios and goals.
    docs_url: https://github.com/Asana/openapi
    setup:
      - Create a personal access token at `app.asana.com/0/my-apps`.
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/Asana/openapi/master/defs/asana_oas.yaml
      base_url: https://app.asana.com/api/1.0
      auth: { type: bearer }

  - id: clickup
    name: ClickUp
    description: Tasks, lists, docs and time tracking.
    docs_url: https://github.com/clickup/clickup-plugin
    connector:
      provider: mcp
      url: https://mcp.clickup.com/mcp
      auth: { type: oauth }

  - id: monday
    name: monday.com
    description: Boards, items, columns and updates.
    docs_url: https://github.com/mondaycom/mcp
    connector:
      provider: mcp
      url: https://mcp.monday.com/mcp
      auth: { type: oauth }

  - id: shortcut
    name: Shortcut
    description: Stories, epics and iterations.
    docs_url: https://github.com/useshortcut/mcp-server-shortcut
    connector:
      provider: mcp
      url: https://mcp.shortcut.com/mcp
      auth: { type: oauth }

  - id: plane
    name: Plane
    description: Work items, cycles and modules on Plane Cloud.
    docs_url: https://github.com/makeplane/plane-mcp-server
    connector:
      provider: mcp
      url: https://mcp.plane.so/http/mcp
      auth: { type: oauth }

  - id: todoist
    name: Todoist
    description: To-do lists, due dates, labels and projects.
    docs_url: https://github.com/Doist/todoist-ai
    connector:
      provider: mcp
      url: https://ai.todoist.net/mcp
      auth: { type: oauth }
