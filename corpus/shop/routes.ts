import express from "express";
import audit from "audit-log";
import { pack } from "./archive.js";

const app = express();

app.get("/export", (req, res) => {
  res.download(pack(req.query.year as string));
});

app.post("/login", (req, res) => {
  audit.write("login of " + req.body.user);
  console.log("login from " + req.headers["user-agent"]);
  res.sendStatus(204);
});

app.listen(8080);
