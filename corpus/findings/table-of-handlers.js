// A call runs each entry of a table if a loop or the request chooses the key, however many there are.
const fs = require('fs');
const app = require('express')();

const actions = {
  a1() {}, b1() {}, c1() {}, d1() {},
  a2() {}, b2() {}, c2() {}, d2() {},
  a3() {}, b3() {}, c3() {}, d3() {},
  a4() {}, b4() {}, c4() {}, d4() {},
  a5() {}, b5() {}, c5() {}, d5() {},
  a6() {}, b6() {}, c6() {}, d6() {},
  a7() {}, b7() {}, c7() {}, d7() {},
  a8() {}, b8() {}, c8() {}, d8() {},
  a9() {}, b9() {}, c9() {}, d9() {},
  a10() {}, b10() {}, c10() {}, d10() {},
  read({ file }) { return fs.readFileSync(file); }, // expect: path-traversal
  a11() {}, b11() {}, c11() {}, d11() {},
  a12() {}, b12() {}, c12() {}, d12() {},
  a13() {}, b13() {}, c13() {}, d13() {},
  a14() {}, b14() {}, c14() {}, d14() {},
  a15() {}, b15() {}, c15() {}, d15() {},
  a16() {}, b16() {}, c16() {}, d16() {},
  a17() {}, b17() {}, c17() {}, d17() {},
  a18() {}, b18() {}, c18() {}, d18() {},
  a19() {}, b19() {}, c19() {}, d19() {},
  a20() {}, b20() {}, c20() {}, d20() {},
};
for (const name of Object.keys(actions)) app.post('/' + name, (req, res) => res.json(actions[name](req.body)));

const jobs = {
  a1() {}, b1() {}, c1() {}, d1() {},
  a2() {}, b2() {}, c2() {}, d2() {},
  a3() {}, b3() {}, c3() {}, d3() {},
  a4() {}, b4() {}, c4() {}, d4() {},
  a5() {}, b5() {}, c5() {}, d5() {},
  a6() {}, b6() {}, c6() {}, d6() {},
  a7() {}, b7() {}, c7() {}, d7() {},
  a8() {}, b8() {}, c8() {}, d8() {},
  a9() {}, b9() {}, c9() {}, d9() {},
  drop: (file) => fs.rmSync(file), // expect: path-traversal
  a10() {}, b10() {}, c10() {}, d10() {},
  a11() {}, b11() {}, c11() {}, d11() {},
  a12() {}, b12() {}, c12() {}, d12() {},
  a13() {}, b13() {}, c13() {}, d13() {},
  a14() {}, b14() {}, c14() {}, d14() {},
  a15() {}, b15() {}, c15() {}, d15() {},
  a16() {}, b16() {}, c16() {}, d16() {},
  a17() {}, b17() {}, c17() {}, d17() {},
  a18() {}, b18() {}, c18() {}, d18() {},
};
Object.keys(jobs).forEach((name) => app.post('/jobs/' + name, (req, res) => jobs[name](req.body.file)));

const tools = { a() {}, b() {}, c() {}, d() {}, remove: (file) => fs.rmSync(file) }; // expect: path-traversal
app.post('/tools/:name', (req, res) => tools[req.params.name](req.body.file));

// Here the program chooses, and that it takes this entry is a guess.
const steps = { a() {}, b() {}, c() {}, d() {}, remove: (file) => fs.rmSync(file) }; // ok
app.post('/steps', (req, res) => steps[process.env.STEP](req.body.file));

const views = { a() {}, b() {}, c() {}, d() {}, remove: (file) => fs.rmSync(file) }; // expect: path-traversal
app.post('/views/:name', (req, res) => (views[req.params.name] ?? views.a)(req.body.file));
