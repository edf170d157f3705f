keywords: database sql query
apps:
  - id: supabase
    name: Supabase
    description: Postgres tables, migrations, edge functions and logs.
    docs_url: https://github.com/supabase-community/supabase-mcp
    connector:
      provider: mcp
      url: https://mcp.supabase.com/mcp
      auth: { type: oauth }

  - id: neon
    name: Neon
    description: "Serverless Postgres: projects, branches, queries and migrations."
    docs_url: https://github.com/neondatabase/mcp-server-neon
    connector:
      provider: mcp
      url: https://mcp.neon.tech/mcp
      auth: { type: oauth }

  - id: planetscale
    name: PlanetScale
    description: MySQL and Postgres branches, schemas and query insights.
    docs_url: https://github.com/planetscale/claude-plugin
    connector:
      provider: mcp
      url: https://mcp.pscale.dev/mcp/planetscale
      auth: { type: oauth }

  - id: prisma
    name: Prisma Postgres
    description: Databases, backups, schemas and queries.
    docs_url: https://github.com/prisma/claude-plugin
    connector:
      provider: mcp
      url: https://mcp.prisma.io/mcp
      auth: { type: oauth }

  - id: clickhouse
    name: ClickHouse Cloud
    description: Read-only queries on a data warehouse, and its services.
    docs_url: https://github.com/ClickHouse/clickhouse-claude-code-plugin
    connector:
      provider: mcp
      url: https://mcp.clickhouse.cloud/mcp
      auth: { type: oauth }
