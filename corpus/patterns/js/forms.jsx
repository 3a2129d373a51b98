import { exec as run } from "node:child_process";
import * as processes from "child_process";
import Zip from "adm-zip";
import { Link as Anchor } from "router";

const FOLDER = "lo" + "gs";
const INSECURE = { verify: false, port: 1 };
export const html = 1; // ok

export async function calls(a, b, o) {
  run(a); // expect: shell
  const start = processes.exec;
  start(a, b); // expect: shell
  run("ls " + FOLDER); // ok
  o.exec(a); // ok
  Zip(a).extractAllTo(b); // expect: package
  o.extractAllTo(b); // ok

  open(FOLDER, 2 - 1); // expect: constant
  open("logs", "1"); // ok
  open("logs", 1, 2); // ok
  open("logs", 1, ...b); // ok

  const copy = a;
  same(a, copy); // expect: same
  same(a, b); // ok
  same(a(), a()); // ok
  same(b.split("-"), b.split("-")); // expect: same
  same(b.split("-"), b.split("+")); // ok
  same(b.pop(), b.pop()); // ok
  same(Math.random(), Math.random()); // ok
  const pieces = b.split("-"), others = b.split("-");
  pieces.pop();
  same(pieces, others); // ok
  const both = { left: b.split("-"), right: b.split("-") };
  both.left.pop();
  same(both.left, both.right); // ok
  const trimmed = b.trim(), again = b.trim();
  same(trimmed, again); // expect: same
  last(a, 0); // expect: last
  last(a, b, 1, 0); // expect: last
  last(0); // ok
  last(a, 0, b); // ok

  new Worker(a); // expect: new
  Worker(a); // ok
  const pending = slow(a);
  await pending; // expect: await
  slow(b); // ok
}

export function members(a, b, named) {
  use(a.secret); // expect: member
  use(a?.["secret"]); // expect: member
  const { secret } = b; // expect: member
  use(secret, a.secrets); // ok
  use(named.onClick); // expect: named
  use(named.click, a.onClick); // ok
  const end = a.length - 1;
  use(a[end]); // expect: index
  use(b[end]); // ok
  use(a.rows[a.rows.length - 1]); // expect: index
  use(a.rows[a.cells.length - 1]); // ok
  a.html = b; // expect: store
  use(a.html); // ok
  a.total += b; // expect: grow
  a.total -= b; // ok
  a.total = a.other + b; // ok
}

export function operators(a, b) {
  use(a < 7); // expect: less
  use(7 > a); // expect: less
  use(7 < a, a <= 7); // ok
  use("absent" === typeof a); // expect: absent
  use(typeof a == "absent"); // ok
  use(a === NaN); // expect: nan
  use(a ?? "none"); // expect: fallback
  use(a || "none"); // ok
  use(left(a) && right(b)); // expect: both
  if (left(a) && right(b)) use(); // expect: both
  if (left(a) || right(b)) use(); // ok
  use(a ? "yes" : "no"); // expect: either
  use(a ? "no" : "yes"); // ok
}

export function literals(a, b) {
  exact({ a: 1 }); // expect: exact
  exact({ a: 1, b }); // ok
  exact({ a: 1, ...b }); // ok
  const grown = { a: 1 };
  grown.b = 2;
  exact(grown); // ok
  say(FOLDER); // expect: text
  say(a); // ok
  pair(`${a}${b}`); // expect: holes
  pair(`a${b}`); // ok
  a.swap(/['/]/g, b); // expect: quote
  use(<Anchor to="x" />); // expect: renamed
  agent(INSECURE); // expect: open
  agent({ verify: true }); // ok
  list([1, 3]); // expect: list
  list([1, a, b, 3]); // expect: list
  list([1, 3, a]); // ok
  const text = `select ${a}`;
  query(text); // expect: template
  query(`select ${a} now`); // ok
  sql`a ${a} b`; // expect: tag
  a.test2(/a+/g); // expect: regex
  a.test2(/a+/); // ok
  use(<a href={a} target="_blank">x</a>); // expect: link
  use(<a target="_blank" rel="noopener" />); // ok
  use(<b target="_blank" />); // ok
}

export function stored(given) {
  const settings = { folder: "logs" };
  open(settings.folder, 1); // expect: constant
  const either = given.flag ? given : {};
  open(either.name, 1); // ok
  either.name = "logs";
}

export function several(a, b) {
  acquire(a); // ok
  acquire(b); // expect: unclosed
  const held = a;
  release(held);
  warn("low"); // expect: twice
  warn("l" + "ow"); // expect: twice
  warn("high"); // ok
}

const SAFE = escape(input());

export async function split(a) {
  emit(SAFE); // expect: clean
  emit(await escape(a)); // expect: clean
  emit(a); // expect: raw
}

// A method is not the function of its name.
export class Drawer {
  open() {}
  pull() {
    this.open("logs", 1); // ok
  }
}
