keywords: hosting deploy cloud infrastructure
apps:
  - id: cloudflare
    name: Cloudflare
    description: DNS, Workers, storage, firewalls and the rest of its API.
    docs_url: https://github.com/cloudflare/mcp
    connector:
      provider: mcp
      url: https://mcp.cloudflare.com/mcp
      auth: { type: oauth }

  - id: vercel
    name: Vercel
    description: Projects, deployments, domains and environment variables.
    docs_url: https://github.com/vercel/sdk
    setup:
      - Create a token in your Vercel account settings, under Tokens.
    connector:
      provider: openapi
      spec: https://openapi.vercel.sh/
      base_url: https://api.vercel.com
      auth: { type: bearer }

  - id: netlify
    name: Netlify
    description: Sites, deploys, forms and environment variables.
    docs_url: https://github.com/netlify/context-and-tools
    connector:
      provider: mcp
      url: https://netlify-mcp.netlify.app/mcp
      auth: { type: oauth }

  - id: railway
    name: Railway
    description: Projects, services and deployments.
    docs_url: https://github.com/railwayapp/railway-skills
    connector:
      provider: mcp
      url: https://mcp.railway.com
      auth: { type: oauth }

  - id: render
    name: Render
    description: Services, deploys, logs, metrics and databases.
    docs_url: https://github.com/render-oss/render-mcp-server
    setup:
      - Create an API key in your Render account settings.
    connector:
      provider: mcp
      url: https://mcp.render.com/mcp
      auth: { type: bearer }
