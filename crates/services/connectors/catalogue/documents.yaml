keywords: document docs
apps:
  - id: notion
    name: Notion
    description: Search, read and write pages, notes, wikis and databases.
    docs_url: https://github.com/makenotion/claude-code-notion-plugin
    connector:
      provider: mcp
      url: https://mcp.notion.com/mcp
      auth: { type: oauth }

  - id: google-drive
    name: Google Drive
    description: Search, read and create files, Google Docs and Sheets among them.
    docs_url: https://developers.google.com/workspace/guides/configure-mcp-servers
    oauth_client: google
    setup:
      - Under APIs & Services, enable the Google Drive API and the Google Drive MCP API.
    connector:
      provider: mcp
      url: https://drivemcp.googleapis.com/mcp/v1
      auth:
        type: oauth
        scopes:
          - https://www.googleapis.com/auth/drive.readonly
          - https://www.googleapis.com/auth/drive.file
        params: { access_type: offline, prompt: consent }

  - id: onedrive
    name: OneDrive
    description: Files, folders and Excel spreadsheets in OneDrive and SharePoint storage.
    docs_url: https://github.com/microsoftgraph/msgraph-sdk-powershell/blob/HEAD/openApiDocs/v1.0/Files.yml
    oauth_client: microsoft
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/microsoftgraph/msgraph-sdk-powershell/HEAD/openApiDocs/v1.0/Files.yml
      base_url: https://graph.microsoft.com/v1.0
      auth:
        type: oauth
        authorization_url: https://login.microsoftonline.com/common/oauth2/v2.0/authorize
        token_url: https://login.microsoftonline.com/common/oauth2/v2.0/token
        scopes: [offline_access, Files.ReadWrite.All]

  - id: box
    name: Box
    description: Search, read and organise files and folders in Box storage.
    docs_url: https://github.com/box/box-for-ai
    oauth_client: box
    connector:
      provider: mcp
      url: https://mcp.box.com
      auth: { type: oauth }

  - id: airtable
    name: Airtable
    description: Bases, tables and records, as in a spreadsheet.
    docs_url: https://github.com/Airtable/skills
    connector:
      provider: mcp
      url: https://mcp.airtable.com/mcp
      auth: { type: oauth }

  - id: readwise
    name: Readwise
    description: Reading highlights, and articles saved in Reader.
    docs_url: https://github.com/readwiseio/readwise-skills
    connector:
      provider: mcp
      url: https://mcp2.readwise.io/mcp
      auth: { type: oauth }

  - id: deepl
    name: DeepL
    description: Translate text and files between languages.
    docs_url: https://github.com/DeepLcom/openapi
    setup:
      - Copy an API key from your DeepL account.
      - For a key of the free plan, set the connector's `base_url` to `https://api-free.deepl.com`.
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/DeepLcom/openapi/main/openapi.json
      base_url: https://api.deepl.com
      auth:
        type: api_key
        name: Authorization
        prefix: "DeepL-Auth-Key "
