$.fn.tip = function (options) {
  const settings = $.extend({}, { title: '', width: 10 }, options);
  this.html('<b>' + settings.title + '</b>'); // expect: dom-xss
  this.html('<b>' + $(this).attr('title') + '</b>'); // expect: dom-xss
  this.html('<b>' + $(this).data('caption') + '</b>'); // expect: dom-xss
  this.html('<b>' + this[0].dataset.label + '</b>'); // expect: dom-xss
  this.html('<b>' + $(this).attr('id') + '</b>'); // ok
  this.html('<b>' + $('<p>').text(settings.title).html() + '</b>'); // ok
};
document.title = require('js-beautify').html(location.hash); // ok
