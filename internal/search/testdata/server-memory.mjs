// Asks the real @modelcontextprotocol/server-memory, installed under the current
// folder, over MCP. Reads {entities, queries} and prints each query's entity names.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(`${process.cwd()}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const { entities, queries } = JSON.parse(readFileSync(0, "utf8"));
const client = new Client({ name: "witan-benchmark", version: "1" });
await client.connect(
  new StdioClientTransport({
    command: process.execPath,
    args: ["node_modules/@modelcontextprotocol/server-memory/dist/index.js"],
    env: { MEMORY_FILE_PATH: process.argv[2] },
  }),
);
await client.callTool({ name: "create_entities", arguments: { entities } });
const found = {};
for (const query of queries) {
  const reply = await client.callTool({ name: "search_nodes", arguments: { query } });
  found[query] = reply.structuredContent.entities.map((entity) => entity.name);
}
await client.close();
console.log(JSON.stringify(found));
