export default function () {}
function inner() {}
export { inner as exported };
