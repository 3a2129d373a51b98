import { computed, ref, watch } from 'vue';
import { useRoute } from 'vue-router';

export function show(element) {
  const route = useRoute();
  element.innerHTML = ref(route.query.note).value; // expect: dom-xss
  element.innerHTML = computed(() => route.query.note).value; // expect: dom-xss
  element.innerHTML = computed(() => route.query.note.length).value; // ok
  watch(() => route.query.note, (note) => { element.innerHTML = note; }); // expect: dom-xss
}
