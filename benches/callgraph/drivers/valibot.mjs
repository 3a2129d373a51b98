import * as v from "valibot";

const account = v.object({
  email: v.pipe(v.string(), v.trim(), v.email()),
  age: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0))),
  roles: v.array(v.union([v.literal("reader"), v.picklist(["writer", "owner"])])),
  joined: v.pipe(v.string(), v.transform((text) => text.length), v.check((length) => length > 3)),
});
console.log(v.parse(account, { email: " a@example.com ", age: 3, roles: ["owner"], joined: "today" }));
console.log(v.flatten(v.safeParse(account, { email: "a", age: -1.5, roles: ["x"], joined: "" }).issues));
console.log(v.is(v.partial(v.pick(account, ["age"])), {}), v.parse(v.fallback(v.boolean(), false), 1));
