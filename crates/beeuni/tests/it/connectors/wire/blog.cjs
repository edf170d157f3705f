// A blog on GraphQL's reference implementation, whose folder is the argument. Prints its URL once it listens.
const http = require("node:http");
const { buildSchema, execute, parse, validate } = require(process.argv[2]);

const schema = buildSchema(`
  scalar DateTime
  scalar Upload
  enum State { DRAFT LIVE }
  interface Node { id: ID! }
  type User implements Node { id: ID!, name: String!, email: String, apiToken: String, posts(first: Int!): [Post!]! }
  type Post implements Node { id: ID!, title: String!, state: State!, author: User!, views: Int, slug: String @deprecated }
  type Tag { title: Int, word: String }
  union Hit = Post | Tag
  type PageInfo { hasNextPage: Boolean! }
  type Edge { cursor: String!, node: Post! }
  type Page { edges: [Edge!]!, pageInfo: PageInfo! }
  type Payload { post: Post, query: Query }
  type BlogMutations { wipe: Boolean, rename(name: String!): String }
  input Filter { state: State, since: DateTime, any: [Filter!] }
  input Draft { title: String!, state: State = DRAFT, note: String, cover: Upload, icon: String }
  type Query {
    "Look up a user by their id."
    user(id: ID!): User
    node(id: ID!): Node
    posts(filter: Filter, first: Int! = 10): Page!
    search(text: String!): [Hit!]!
    echo(text: String, select: String): String
    secret: String
    relay: Query!
  }
  type Mutation {
    createPost(input: Draft!): Payload
    deletePost(id: ID!): Boolean
    echo(text: String): String
    blog(name: String!): BlogMutations
  }
`);

const ada = { __typename: "User", id: "1", name: "Ada", email: "ada@example.com", posts: () => [post] };
const post = { __typename: "Post", id: "7", title: "Notes", state: "LIVE", author: ada, views: 3 };
const root = {
  user: ({ id }) => (id === "1" ? ada : null),
  node: () => post,
  posts: (args) => ({ edges: [{ cursor: JSON.stringify(args), node: post }], pageInfo: { hasNextPage: false } }),
  search: () => [post, { __typename: "Tag", title: 1, word: "rust" }],
  echo: (args) => JSON.stringify(args),
  secret: () => Promise.reject(new Error("Not for you")),
  createPost: ({ input }) => {
    const views = () => (input.title === "Half" ? Promise.reject(new Error("The counter is down")) : 0);
    return { post: { ...post, title: JSON.stringify(input), views } };
  },
  deletePost: () => true,
  blog: (outer) => ({ wipe: true, rename: (inner) => `${outer.name} is now ${inner.name}` }),
};

async function operationOf(request) {
  const chunks = await request.toArray();
  const body = new Response(Buffer.concat(chunks), { headers: request.headers });
  if (!request.headers["content-type"].startsWith("multipart/")) return body.json();
  const form = await body.formData();
  const operation = JSON.parse(form.get("operations"));
  for (const [part, [place]] of Object.entries(JSON.parse(form.get("map")))) {
    const keys = place.split(".");
    const last = keys.pop();
    keys.reduce((value, key) => value[key], operation)[last] = `${form.get(part).name}: ${await form.get(part).text()}`;
  }
  return operation;
}

const server = http.createServer(async (request, response) => {
  const { query, variables } = await operationOf(request);
  const document = parse(query);
  const errors = validate(schema, document);
  const result = errors.length ? { errors } : await execute({ schema, document, rootValue: root, variableValues: variables });
  response.writeHead(errors.length ? 400 : 200, { "content-type": "application/json" }).end(JSON.stringify(result));
});
server.listen(0, "127.0.0.1", () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
