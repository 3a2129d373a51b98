import { bin, bisector, cross, extent, group, mean, median, quantile, range, rollup, sort, sum, ticks, union } from "d3-array";

const people = range(40).map((at) => ({ team: "abc"[at % 3], age: 20 + ((at * 7) % 31) }));
const age = (person) => person.age;
console.log(extent(people, age), mean(people, age), median(people, age), quantile(people, 0.9, age), ticks(0, 1, 5));
console.log([...group(people, (person) => person.team).keys()], [...rollup(people, (some) => sum(some, age), (person) => person.team)]);
console.log(bisector(age).left(sort(people, age), 30), bin().value(age)(people).map((some) => some.length));
console.log(cross([1, 2], ["x", "y"], (a, b) => a + b), [...union([1, 2], [2, 3])]);
