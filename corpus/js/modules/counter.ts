export let count = 0;
export function next() {
  return ++count;
}
export default 1;
