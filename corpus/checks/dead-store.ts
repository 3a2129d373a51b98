export function name(kind: 'a' | 'b'): string {
  const label = kind.toUpperCase(); // expect: dead-store
  if (kind === 'a' || kind === 'b') return kind;
  const rest: never = kind; // ok
  throw new Error('unknown kind');
}
