import { atom, computed, listenKeys, map, onMount, onSet } from "nanostores";

const count = atom(1);
const profile = map({ name: "a", level: 0 });
const label = computed([count, profile], (times, { name }) => name.repeat(times));
onMount(count, () => console.log("mounted"));
onSet(count, ({ newValue, abort }) => newValue < 0 && abort());
listenKeys(profile, ["name"], (value) => console.log(value.name));
const stop = label.subscribe((text) => console.log(text));
count.set(3);
count.set(-1);
profile.setKey("name", "b");
stop();
console.log(label.get());
