// A real OpenID provider. Whoever signs in says which claims they have: in its form, or as the `login_hint`.
// Usage: provider.cjs TOOLS okta|entra SECRET REDIRECT_URI...

const { generateKeyPairSync } = require("node:crypto");
const { createServer } = require("node:http");
const { createRequire } = require("node:module");
const { text } = require("node:stream/consumers");

// It warns at each start that it keeps its state in memory.
console.warn = () => {};

const [tools, style, secret, ...redirect_uris] = process.argv.slice(2);
const { Provider } = createRequire(`${tools}/package.json`)("oidc-provider");
const FORM = `<!doctype html><link rel="icon" href="data:,">
  <form method="post"><label>Claims <input name="claims"></label><button>Sign in there</button></form>`;

// Okta's ID token is thin, and its groups need a scope. Entra's has all, and here it takes a secret only in the form.
const STYLES = {
  okta: { claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] } },
  entra: {
    claims: { email: ["email", "xms_edov"], profile: ["roles", "hasgroups"] },
    conformIdTokenClaims: false,
    clientAuthMethods: ["client_secret_post", "none"],
    clientDefaults: { token_endpoint_auth_method: "client_secret_post" },
  },
};

const server = createServer().listen(0, "127.0.0.1", () => {
  // Another site than Beeuni's 127.0.0.1, as a real one is.
  const issuer = `http://localhost:${server.address().port}`;
  const people = new Map();
  const provider = new Provider(issuer, {
    clients: [
      { client_id: "beeuni", client_secret: secret, redirect_uris },
      { client_id: "public", token_endpoint_auth_method: "none", id_token_signed_response_alg: "PS256", redirect_uris },
    ],
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    ...STYLES[style],
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    findAccount: (_, accountId) => ({ accountId, claims: () => people.get(accountId) }),
  });
  const answer = provider.callback();

  server.on("request", async (request, response) => {
    if (!request.url.startsWith("/interaction/")) return answer(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const said = params.login_hint ?? new URLSearchParams(await text(request)).get("claims");
    if (!said) return response.setHeader("content-type", "text/html").end(FORM);
    const claims = JSON.parse(said);
    if (claims.error) return provider.interactionFinished(request, response, claims);
    people.set(claims.sub, claims);
    const grant = new provider.Grant({ accountId: claims.sub, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    const outcome = { login: { accountId: claims.sub }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, outcome);
  });
  console.log(`listening on ${issuer}`);
});
