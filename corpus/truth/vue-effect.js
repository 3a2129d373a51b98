// Node prints, with @vue/reactivity installed: ada, then rerun
const { ref, reactive, effect } = require("@vue/reactivity");
function show() {
  const state = reactive({ user: null });
  let shown = null;
  effect(() => { shown = state.user; });
  if (shown === null) {
    state.user = { name: "ada" };
    console.log(shown.name);
  }
}
function count() {
  const n = ref(0);
  let runs = 0;
  effect(() => { runs += 1 + n.value; });
  const before = runs;
  n.value = 1;
  console.log(runs === before ? "no rerun" : "rerun");
}
show();
count();
