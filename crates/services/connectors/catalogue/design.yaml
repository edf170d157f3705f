keywords: design content
apps:
  - id: figma
    name: Figma
    description: Read design files, components and comments, and export images.
    docs_url: https://github.com/figma/rest-api-spec
    setup:
      - Create a personal access token in Figma's settings, under Security.
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/figma/rest-api-spec/main/openapi/openapi.yaml
      base_url: https://api.figma.com
      auth:
        type: api_key
        name: X-Figma-Token

  - id: miro
    name: Miro
    description: Read whiteboards, and add diagrams, tables and documents to them.
    docs_url: https://github.com/miroapp/miro-ai
    connector:
      provider: mcp
      url: https://mcp.miro.com/
      auth: { type: oauth }

  - id: webflow
    name: Webflow
    description: Websites, pages and CMS collections.
    docs_url: https://github.com/webflow/mcp-server
    connector:
      provider: mcp
      url: https://mcp.webflow.com/mcp
      auth: { type: oauth }

  - id: wix
    name: Wix
    description: Websites, with their stores, bookings and blogs.
    docs_url: https://github.com/wix/skills
    connector:
      provider: mcp
      url: https://mcp.wix.com/mcp
      auth: { type: oauth }

  - id: sanity
    name: Sanity
    description: Query and edit the documents and schemas of a headless CMS.
    docs_url: https://github.com/sanity-io/agent-toolkit
    connector:
      provider: mcp
      url: https://mcp.sanity.io
      auth: { type: oauth }

  - id: cloudinary
    name: Cloudinary
    description: Upload, search and transform images and videos.
    docs_url: https://github.com/cloudinary-devs/cloudinary-plugin
    connector:
      provider: mcp
      url: https://asset-management.mcp.cloudinary.com/mcp
      auth: { type: oauth }
