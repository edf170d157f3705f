keywords: calendar meeting schedule appointment
apps:
  - id: google-calendar
    name: Google Calendar
    description: List, create and answer events, and find a time when people are free.
    docs_url: https://developers.google.com/workspace/guides/configure-mcp-servers
    oauth_client: google
    setup:
      - Under APIs & Services, enable the Google Calendar API and the Google Calendar MCP API.
    connector:
      provider: mcp
      url: https://calendarmcp.googleapis.com/mcp/v1
      auth:
        type: oauth
        scopes:
          - https://www.googleapis.com/auth/calendar.calendarlist.readonly
          - https://www.googleapis.com/auth/calendar.events.freebusy
          - https://www.googleapis.com/auth/calendar.events
        params: { access_type: offline, prompt: consent }

  - id: outlook-calendar
    name: Outlook Calendar
    description: List, create and change events in Microsoft 365. Actions take your address as `user-id`.
    docs_url: https://github.com/microsoftgraph/msgraph-sdk-powershell/blob/HEAD/openApiDocs/v1.0/Calendar.yml
    oauth_client: microsoft
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/microsoftgraph/msgraph-sdk-powershell/HEAD/openApiDocs/v1.0/Calendar.yml
      base_url: https://graph.microsoft.com/v1.0
      auth:
        type: oauth
        authorization_url: https://login.microsoftonline.com/common/oauth2/v2.0/authorize
        token_url: https://login.microsoftonline.com/common/oauth2/v2.0/token
        scopes: [offline_access, Calendars.ReadWrite]

  - id: calendly
    name: Calendly
    description: Booking links, event types, availability and invitees.
    docs_url: https://developer.calendly.com/calendly-mcp-server
    connector:
      provider: mcp
      url: https://mcp.calendly.com
      auth: { type: oauth }

  - id: cal-com
    name: Cal.com
    description: Bookings, event types and schedules.
    docs_url: https://cal.com/docs/mcp-server
    connector:
      provider: mcp
      url: https://mcp.cal.com/mcp
      auth: { type: oauth }

  - id: zoom
    name: Zoom
    description: Search video meetings, and read their summaries, recordings and transcripts.
    docs_url: https://github.com/zoom/skills/blob/HEAD/skills/zoom-mcp/concepts/oauth-setup.md
    oauth_client: zoom
    connector:
      provider: mcp
      url: https://mcp.zoom.us/mcp/zoom/streamable
      auth: { type: oauth }

  - id: granola
    name: Granola
    description: Search meeting notes and transcripts.
    docs_url: https://github.com/granola-inc/granola-cursor-plugin
    connector:
      provider: mcp
      url: https://mcp.granola.ai/mcp
      auth: { type: oauth }
