type Test = (origin: string) => boolean;

export function GET(request: Request, allowed: RegExp | Test) {
  if (typeof allowed === 'function') return allowed(request.headers.get('Origin')); // ok
  return RegExp(request.headers.get('Origin')).test('a'); // expect: regex-injection
}
