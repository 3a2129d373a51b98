const async = require("async");

const double = (n, done) => done(null, n * 2);
async.map([1, 2, 3], double, (_, all) => console.log(all));
async.waterfall([(done) => done(null, 1, 2), (a, b, done) => done(null, a + b)], (_, sum) => console.log(sum));
async.auto({ a: (done) => done(null, 1), b: ["a", ({ a }, done) => done(null, a + 1)] }, (_, all) => console.log(all));
async.filterSeries([1, 2, 3], async (n) => n > 1).then(console.log);
async.retry(2, (done) => done(new Error("no")), (error) => console.log(error.message));
const queue = async.queue((task, done) => done(null, task.name), 2);
queue.push({ name: "a" }, (_, name) => console.log(name));
queue.drain(() => console.log("drained"));
