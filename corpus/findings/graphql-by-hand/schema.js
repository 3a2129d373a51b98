const { GraphQLObjectType } = require('graphql');
const { graphqlHTTP } = require('express-graphql');
const pool = new (require('pg').Pool)();

const rootValue = { user: ({ name }) => pool.query(`SELECT ${name}`) }; // expect: sql-injection
graphqlHTTP({ rootValue });
new GraphQLObjectType({ fields: { user: { resolve: (parent, { name }) => pool.query(`SELECT ${name}`) } } }); // expect: sql-injection
