export async function POST(request: Request) {
  const body = await request.clone().json();
  await fetch(body.url); // expect: request-forgery
  const query = Object.fromEntries(new URL(request.url).searchParams);
  await fetch(query.url); // expect: request-forgery
}
