export function name(kind: 'a' | 'b'): string {
  const label = kind.toUpperCase(); // expect: dead-store
  if (kind === 'a' || kind === 'b') return kind;
  const rest: never = kind; // ok
  throw new Error('unknown kind');
}

export function typed(text: string) {
  const defaults = { retries: 3 }; // ok
  const nested = { limits: { size: 1 } }; // ok
  const key = 'size'; // ok
  const unused = { retries: 4 }; // expect: dead-store
  type Sized = { [key]: typeof nested.limits };
  return JSON.parse(text) as typeof defaults & Sized;
}

export function onlyTypes(text: string) {
  class Shape { sides = 3; } // ok
  enum Colour { Red } // ok
  return JSON.parse(text) as [Shape, Colour];
}
