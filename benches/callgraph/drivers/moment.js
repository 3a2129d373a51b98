const moment = require("moment");

const day = moment.utc("2020-02-28T10:30:00Z");
console.log(day.clone().add(2, "days").startOf("month").format("dddd, MMMM Do YYYY, h:mm a"), day.isoWeek(), day.daysInMonth());
console.log(moment.utc("03/04/2021", "DD/MM/YYYY").diff(day, "months"), day.from(moment.utc("2021-01-01")), day.isBefore("2030-01-01"));
console.log(moment.duration("P1DT2H").asHours(), moment.duration(90, "minutes").humanize(), moment.utc("no", "YYYY", true).isValid());
