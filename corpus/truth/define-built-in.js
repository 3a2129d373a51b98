// Node prints: warned
function run() {
  let warnings;
  Object.defineProperty(console, "warn", { value: () => { warnings++; } });
  warnings = 0;
  console.warn("x");
  if (warnings === 0) console.log("silent");
  else console.log("warned");
}
run();
