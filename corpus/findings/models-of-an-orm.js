// A model that is registered with Sequelize is the one that its `models` give.
const { Model, Sequelize } = require('sequelize');
const app = require('express')();
const sequelize = new Sequelize(process.env.URL);

class Book extends Model {
  static search(text) { return sequelize.query('SELECT * FROM books WHERE title = ' + text); } // expect: sql-injection
  static set(sequelize) { super.init({}, { sequelize, modelName: 'book' }); }
}
Book.set(sequelize);

class Author extends Model {
  static search(text) { return sequelize.query('SELECT * FROM authors WHERE name = ' + text); } // expect: sql-injection
}
Author.init({}, { sequelize });

class Shelf extends Model {
  static search(text) { return sequelize.query('SELECT * FROM shelves WHERE name = ' + text); } // ok
}
Shelf.init({}, { sequelize, modelName: 'shelf' });

app.get('/books', (req, res) => res.json(sequelize.models.book.search(req.query.text)));
app.get('/authors', (req, res) => res.json(sequelize.model('Author').search(req.query.text)));
app.get('/shelves', (req, res) => res.json(sequelize.models.shelf.search('first')));

// A new row has the fields that it was made from.
app.post('/shelves', async (req, res) => {
  const shelf = await Shelf.create({ name: req.body.name });
  sequelize.query('INSERT INTO log VALUES (' + shelf.name + ')'); // expect: sql-injection
  sequelize.query('INSERT INTO log VALUES (' + shelf.id + ')'); // ok
});
