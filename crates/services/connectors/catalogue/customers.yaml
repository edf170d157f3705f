keywords: customer crm
apps:
  - id: hubspot
    name: HubSpot
    description: Sales contacts, companies, deals and support tickets.
    docs_url: https://developers.hubspot.com/docs/apps/developer-platform/build-apps/create-a-custom-mcp-connector
    oauth_client: hubspot
    connector:
      provider: mcp
      url: https://mcp.hubspot.com
      auth: { type: oauth }

  - id: intercom
    name: Intercom
    description: Support conversations, helpdesk tickets, contacts and articles.
    docs_url: https://github.com/intercom/Intercom-OpenAPI
    setup:
      - Create an app in Intercom's Developer Hub, and copy its access token.
      - >-
        For a workspace in Europe or Australia, set the connector's `base_url` to `https://api.eu.intercom.io` or
        `https://api.au.intercom.io`.
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/intercom/Intercom-OpenAPI/main/descriptions/2.16/api.intercom.io.yaml
      base_url: https://api.intercom.io
      auth: { type: bearer }

  - id: apollo
    name: Apollo.io
    description: Find and enrich sales leads, and run outreach sequences.
    docs_url: https://github.com/apolloio/apollo-mcp-plugin
    connector:
      provider: mcp
      url: https://mcp.apollo.io/mcp
      auth: { type: oauth }

  - id: google-contacts
    name: Google Contacts
    description: Search your address book and your organization's directory of people.
    docs_url: https://developers.google.com/workspace/guides/configure-mcp-servers
    oauth_client: google
    setup:
      - Under APIs & Services, enable the People API.
    connector:
      provider: mcp
      url: https://people.googleapis.com/mcp/v1
      auth:
        type: oauth
        scopes:
          - https://www.googleapis.com/auth/contacts.readonly
          - https://www.googleapis.com/auth/directory.readonly
          - https://www.googleapis.com/auth/userinfo.profile
        params: { access_type: offline, prompt: consent }
