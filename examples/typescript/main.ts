// kgmem from TypeScript. Start `kgmem api serve`, and then, in this folder:
//   export KGMEM_KEY=$(kgmem api key create --namespace 'example-acme/*')
//   npm install && npm start
import { randomUUID } from "node:crypto";
import createClient from "openapi-fetch";
import type { components, paths } from "./kgmem.js"; // `npm run types` makes these from /openapi.json

const kgmem = createClient<paths>({
  baseUrl: process.env.KGMEM_URL ?? "http://127.0.0.1:8000",
  headers: { Authorization: `Bearer ${process.env.KGMEM_KEY}` },
});
const path = { namespace: process.env.KGMEM_NAMESPACE ?? "example-acme/ana" };

function dataOf<T>(reply: { data?: T; error?: components["schemas"]["Error"] }): T {
  if (reply.data === undefined) throw new Error(reply.error?.error.message);
  return reply.data;
}

const stored = await kgmem.POST("/v1/namespaces/{namespace}/messages", {
  // Send the same key again if you retry, and the turns are stored once.
  params: { path, header: { "idempotency-key": randomUUID() } },
  body: { session_id: "monday", messages: ["I live in Porto.", "The spare key is under the fern."] },
});
console.log(`Stored ${dataOf(stored).ids.length} messages.`);

const question = "Where is the spare key?";
const recalled = await kgmem.POST("/v1/namespaces/{namespace}/recall", { params: { path }, body: { query: question } });
console.log(`Best hit: ${dataOf(recalled).hits[0].text}`);

const believed = await kgmem.GET("/v1/namespaces/{namespace}/facts", { params: { path, query: { subject: "I" } } });
for (const fact of dataOf(believed).facts) console.log(`Believes: ${fact.text}`);

const context = await kgmem.POST("/v1/namespaces/{namespace}/context", { params: { path }, body: { messages: question } });
console.log(`For the prompt:\n${dataOf(context).text}`);
