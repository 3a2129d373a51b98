// ES modules and CommonJS, each importing the other.
import { exec as run } from "node:child_process";
import legacy, { name } from "./legacy.cjs";
export * from "./counter.js";
import("./counter.js");
run(legacy, name);
