const { exec } = require("child_process");
module.exports = {
  inputs: { url: { type: "string" } },
  async fn(inputs) {
    await fetch(inputs.url); // expect: request-forgery
    exec(this.req.query.command); // expect: command-injection
    this.res.redirect(inputs.url); // expect: open-redirect
  },
};
