keywords: web internet
apps:
  - id: exa
    name: Exa
    description: Search the web, and read pages.
    docs_url: https://github.com/exa-labs/exa-mcp-server
    connector:
      provider: mcp
      url: https://mcp.exa.ai/mcp

  - id: tavily
    name: Tavily
    description: Search the web, and extract or crawl pages.
    docs_url: https://github.com/tavily-ai/tavily-mcp
    connector:
      provider: mcp
      url: https://mcp.tavily.com/mcp
      auth: { type: oauth }

  - id: firecrawl
    name: Firecrawl
    description: Scrape, crawl and search websites, as Markdown.
    docs_url: https://github.com/firecrawl/firecrawl-mcp-server
    setup:
      - Scraping and search work with no account, within a rate limit. For the rest, connect an API key.
    connector:
      provider: mcp
      url: https://mcp.firecrawl.dev/v2/mcp

  - id: apify
    name: Apify
    description: Run ready-made scrapers for shops, maps and social media.
    docs_url: https://github.com/apify/apify-mcp-server
    connector:
      provider: mcp
      url: https://mcp.apify.com
      auth: { type: oauth }

  - id: mapbox
    name: Mapbox
    description: Maps, places, geocoding and directions.
    docs_url: https://github.com/mapbox/mcp-server
    connector:
      provider: mcp
      url: https://mcp.mapbox.com/mcp
      auth: { type: oauth }

  - id: zapier
    name: Zapier
    description: Run the automation actions that you set up in Zapier, in any app that it reaches.
    docs_url: https://github.com/zapier/zapier-mcp
    connector:
      provider: mcp
      url: https://mcp.zapier.com/api/v1/connect
      auth: { type: oauth }
