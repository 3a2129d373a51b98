// Hands each ES module's text to the tracer. Node loads them on a thread of its own.

import { once } from "node:events";
import { MessageChannel } from "node:worker_threads";

/** @import { InitializeHook, LoadHook } from "node:module" */
/** @import { MessagePort } from "node:worker_threads" */

/** @type {MessagePort} */
let tracer;

/** @type {InitializeHook<MessagePort>} */
export const initialize = (port) => void (tracer = port);

/** @type {LoadHook} */
export const load = async (url, context, next) => {
  const loaded = await next(url, context);
  if (loaded.format !== "module") return loaded;
  const { port1, port2: reply } = new MessageChannel();
  tracer.postMessage({ text: String(loaded.source), url, reply }, [reply]);
  const [source] = await once(port1, "message");
  port1.close();
  return { ...loaded, source };
};
