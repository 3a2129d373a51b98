// A framework finds a handler under the name that it is exported by, whatever wraps it.
import { exec } from 'child_process';
import { withSession } from 'acme';

async function update(incoming: Request) {
  exec('ls ' + (await incoming.json()).name); // expect: command-injection
}
export { update as PUT };

const withAuth = (handler) => async (incoming: Request) => handler(incoming);
export const POST = withAuth(async (incoming) => {
  exec('ls ' + (await incoming.json()).name); // expect: command-injection
});

export const PATCH = withSession(async (incoming) => {
  exec('ls ' + (await incoming.json()).name); // expect: command-injection
});

export const nightly = withSession(async (incoming) => {
  exec('ls ' + (await incoming.json()).name); // ok
});

export const plugin = async (server) => {
  server.route({ method: 'GET', url: '/', handler: (incoming) => exec('ls ' + incoming.query.name) }); // expect: command-injection
};
