import { FastifyPluginAsync } from 'fastify';
import { createWriteStream, readFileSync } from 'fs';

const schema = { params: { type: 'object', properties: { id: { type: 'integer' } } } };

export default async function (fastify) {
  fastify.get('/a/:id', { schema }, async (request, reply) => readFileSync(`d/${request.params.id}`)); // ok
  fastify.withTypeProvider().get('/b/:id', { schema }, async (request, reply) => readFileSync(`d/${request.params.id}`)); // ok
  fastify.get('/c/:id', async (request, reply) => readFileSync(`d/${request.params.id}`)); // expect: path-traversal
  fastify.get('/d', async (request, reply) => reply.sendFile(request.query.name)); // ok
  fastify.get('/e', async (request, reply) => reply.sendFile('a.txt', request.query.root)); // expect: path-traversal
  fastify.get('/i', async (request, reply) => reply.sendFile(request.query.name, '/')); // expect: path-traversal
  fastify.post('/f', async (request) => createWriteStream((await request.file()).fields.to.value)); // expect: path-traversal
  fastify.post('/g', async (request) => fastify.mongo.db.collection('users').findOne({ key: request.body.key })); // expect: nosql-injection
}

export const pages: FastifyPluginAsync = async (app) => {
  app.get('/h', async (request, reply) => {
    reply.type('text/html');
    return `<b>${request.query.name}</b>`; // expect: reflected-xss
  });
};
