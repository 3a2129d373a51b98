import { exec } from 'child_process';
import http from 'http';
import Fastify from 'fastify';
import multer from 'multer';
import { Controller, Get, Query, Redirect } from '@nestjs/common';
import { ApolloServer } from '@apollo/server';

Fastify().get('/', async (incoming, answer) => {
  answer.type('text/html');
  return `<p>${incoming.query.a}`; // expect: reflected-xss
});
@Controller()
export class Pages {
  @Get() page(@Query('n') n: string) { return `<h1>${n}</h1>`; } // expect: reflected-xss
  @Get() data(@Query('n') n: string) { return { n }; } // ok
  @Get() @Redirect() leave(@Query('n') n: string) { return { url: n }; } // expect: open-redirect
}
export function getServerSideProps({ query }) {
  if (query.stay) return { props: { next: query.next } }; // ok
  return { redirect: { destination: query.next } }; // expect: open-redirect
}
export async function act(form: FormData) {
  'use server';
  exec('ls ' + form.get('a')); // expect: command-injection
}
export async function local(form: FormData) {
  exec('ls ' + form.get('a')); // ok
}
http.createServer(async (incoming, answer) => {
  let body = '';
  for await (const chunk of incoming) body += chunk;
  exec(body); // expect: command-injection
});
multer.diskStorage({ destination: (incoming, file, done) => done(null, 'u/' + incoming.body.dir) }); // expect: path-traversal
new ApolloServer({ resolvers: { User: { files: (user, { dir }) => exec('ls ' + dir) } } }); // expect: command-injection
