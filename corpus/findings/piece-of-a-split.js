const fs = require("fs");
require("express")().get("/*", (req) => {
  const name = req.query.name;
  fs.readFileSync("/cache/image." + name.split(".").pop()); // ok
  fs.readFileSync("/cache/" + name.split(".")[0]); // ok
  fs.readFileSync("/cache/" + name.split(".").slice(0, -1).join(".")); // expect: path-traversal
  fs.readFileSync("/cache/" + name.split(",").pop()); // expect: path-traversal
});
