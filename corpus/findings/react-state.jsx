import { useEffect, useState } from 'react';
export function First() {
  const [html] = useState(location.hash);
  return <div dangerouslySetInnerHTML={{ __html: html }} />; // expect: dom-xss
}
export function Later() {
  const [html, setHtml] = useState(''), [title] = useState('');
  useEffect(() => setHtml(location.hash), []);
  const heading = <h1 dangerouslySetInnerHTML={{ __html: title }} />; // ok
  return <div title={heading} dangerouslySetInnerHTML={{ __html: html }} />; // expect: dom-xss
}
