import PQueue from "p-queue";

const queue = new PQueue({ concurrency: 2, timeout: 60_000 });
queue.on("idle", () => console.log("idle"));
queue.pause();
const results = [queue.add(async () => "low"), queue.add(() => "high", { priority: 1 }), queue.addAll([() => 1, () => 2])];
const failure = queue.add(() => Promise.reject(new Error("no"))).catch((error) => error.message);
console.log(queue.size, queue.sizeBy({ priority: 1 }), queue.isPaused);
queue.start();
await queue.onIdle();
console.log(await Promise.all(results), await failure);
