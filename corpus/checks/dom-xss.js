const name = decodeURIComponent(location.hash.slice(1)), out = document.getElementById('out');
out.innerHTML = name; // expect: dom-xss
out.textContent = name; // ok
out.innerHTML = require('dompurify').sanitize(name); // ok
document.write('<p>' + document.referrer); // expect: dom-xss
$('#out').find('p').html(name); // expect: dom-xss
$('#out').text(name); // ok
$('<p>' + name + '</p>'); // expect: dom-xss
$('#' + name); // ok
location.href = name; // expect: dom-xss
location.href = '/users/' + name; // ok
location.href = location.href + '#top'; // ok
window.addEventListener('message', (event) => out.insertAdjacentHTML('beforeend', event.data)); // expect: dom-xss
out.innerHTML = '<b>' + out.textContent + '</b>'; // expect: dom-xss
