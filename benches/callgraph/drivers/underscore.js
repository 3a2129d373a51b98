const _ = require("underscore");

const people = [{ name: "b", age: 30 }, { name: "a", age: 20 }, { name: "c", age: 30 }];
console.log(_.chain(people).sortBy("name").pluck("age").uniq().value(), _.groupBy(people, (it) => it.age), _.where(people, { age: 20 }));
console.log(_.reduce([1, 2, 3], (a, b) => a + b, 0), _.flatten([1, [2, [3]]]), _.isEqual({ a: [1] }, { a: [1] }), _.range(3));
console.log(_.template("Hi <%- name %>")({ name: "<a>" }), _.partial((a, b) => a - b, 5)(2), _.memoize((n) => n * 2)(4));
console.log(_.defaults({ a: 1 }, { b: 2 }), _.omit({ a: 1, b: 2 }, "a"), _.once(() => 1)());
