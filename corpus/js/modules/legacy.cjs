exports.name = require("./counter").next();
