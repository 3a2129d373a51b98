import { execSync } from "node:child_process";

export function pack(year) {
  execSync("tar czf orders.tgz orders/" + year);
  return "orders.tgz";
}
