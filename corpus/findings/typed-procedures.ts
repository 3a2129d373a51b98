// A procedure's input has passed its schema, so only its free texts are outside data.
import { exec } from 'node:child_process';
import { initTRPC } from '@trpc/server';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { z } from 'zod';

const job = z.object({ id: z.number(), name: z.string() });
const t = initTRPC.create();

export const router = t.router({
  stop: t.procedure.input(job).mutation(({ input }) => exec('kill ' + input.id)), // ok
  find: t.procedure.input(job).output(z.any()).query(({ input }) => exec('pgrep ' + input.name)), // expect: command-injection
});

const server = new McpServer({ name: 'jobs', version: '1' });
server.tool('stop', 'Stops a job', { id: z.number() }, async ({ id }) => exec('kill ' + id)); // ok
server.tool('find', { name: z.string() }, async ({ name }) => exec('pgrep ' + name)); // expect: command-injection
server.registerTool('stop-now', { inputSchema: { id: z.number() } }, async ({ id }) => exec('kill -9 ' + id)); // ok
server.registerTool('find-all', { inputSchema: { name: z.string() } }, async ({ name }) => exec('pgrep -a ' + name)); // expect: command-injection
