// Node prints: as loaded
import library, { n } from "./library.cjs";
library.n = 5;
console.log(n === 5 ? "live" : "as loaded");
