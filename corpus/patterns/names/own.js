import local, { exported as renamed } from "./library.js";
import * as library from "./library.js";

local(); // expect: local
renamed(); // expect: exported
export const later = () => library.exported(); // expect: exported
const apply = (given) => given(); // expect: exported
apply(renamed);
