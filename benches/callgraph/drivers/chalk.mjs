import chalk, { Chalk } from "chalk";

const colours = new Chalk({ level: 3 });
const warning = colours.bold.hex("#ffa500");
console.log(JSON.stringify([warning("two\nlines"), colours.red("a", colours.underline.bgBlue("b"), "c"), colours.rgb(1, 2, 3).ansi256(9)("d")]));
console.log(JSON.stringify(new Chalk({ level: 1 }).bgHex("#0a0")("e")), chalk.visible(""));
