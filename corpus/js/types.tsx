// What of TypeScript runs, and JSX.
import fs = require("node:fs");
interface Shape { sides: number }
declare const version: string;
enum Level { Low, High = Low + 4, Name = "name" }
namespace Config {
  export let level = Level.High;
}
@sealed
class View {
  constructor(private readonly path: string) {}
  render(): unknown {
    using file = fs.openSync(this.path as string);
    return <Page title={version!}>text</Page>;
  }
}
