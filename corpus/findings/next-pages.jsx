import { useRouter, useSearchParams } from 'next/navigation';

export function Back() {
  const router = useRouter();
  router.push(useSearchParams().get('to')); // expect: dom-xss
  router.push('/notes/' + useSearchParams().get('id')); // ok
}

export default async function Page({ searchParams }) {
  const { words } = await searchParams;
  return <p dangerouslySetInnerHTML={{ __html: `Results for ${words}` }} />; // expect: reflected-xss
}
