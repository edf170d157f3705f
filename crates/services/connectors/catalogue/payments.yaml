keywords: payment billing money finance
apps:
  - id: stripe
    name: Stripe
    description: Customers, payments, refunds, invoices and subscriptions.
    docs_url: https://github.com/stripe/ai
    connector:
      provider: mcp
      url: https://mcp.stripe.com
      auth: { type: oauth }

  - id: paypal
    name: PayPal
    description: Orders, invoices, subscriptions, disputes and transactions.
    docs_url: https://developer.paypal.com/ai-tools/mcp-server
    connector:
      provider: mcp
      url: https://mcp.paypal.com/sse
      transport: sse
      auth: { type: oauth }

  - id: square
    name: Square
    description: Payments, orders, invoices, catalogue and inventory for shops.
    docs_url: https://github.com/square/connect-api-specification
    setup:
      - Create an application at `developer.squareup.com/apps`, and copy its production access token.
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/square/connect-api-specification/master/api.json
      base_url: https://connect.squareup.com
      auth: { type: bearer }

  - id: mollie
    name: Mollie
    description: Payments, refunds, payment links and subscriptions.
    docs_url: https://github.com/mollie/openapi
    setup:
      - Create an API key in the Mollie Dashboard, under Developers.
    connector:
      provider: openapi
      spec: https://raw.githubusercontent.com/mollie/openapi/main/specs.yaml
      base_url: https://api.mollie.com
      auth: { type: bearer }

  - id: revenuecat
    name: RevenueCat
    description: "In-app purchases: products, entitlements, offerings and subscriptions."
    docs_url: https://github.com/RevenueCat/rc-claude-code-plugin
    connector:
      provider: mcp
      url: https://mcp.revenuecat.ai/mcp
      auth: { type: oauth }
