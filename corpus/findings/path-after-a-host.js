const API = 'https://api.example.com';

require('express')().use((req) => {
  fetch(API + req.path); // ok
  fetch(`${API}${req.originalUrl}`); // ok
  fetch(API + req.query.path); // expect: request-forgery
  fetch(API + req.path.slice(1)); // expect: request-forgery
  fetch('https:/' + req.path); // expect: request-forgery
});
