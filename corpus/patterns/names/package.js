import whole, { exported, other as local } from "unmodelled";
import { exec as run, spawn } from "node:child_process";

exported(); // expect: exported
local(); // expect: local
whole.part(); // expect: member
run("ls"); // expect: exec
/a/.exec("a"); // ok
const start = (given) => given("ls"); // expect: qualified
start(spawn);
