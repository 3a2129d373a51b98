// Starts the page.
//
// The modules are joined into one script, without their imports, in the order that src/report/page/mod.rs gives.
// So each import is one line, and no two modules have a top-level name in common.

import { FindingsPane, WalkBar } from './findings.js';
import { Frame } from './frame.js';
import { GraphPane } from './graphs.js';
import { Inspector } from './inspector.js';
import { bindKeys } from './keys.js';
import { ListingPane } from './listing.js';
import { start } from './navigation.js';
import { RoutesPane } from './routes.js';
import { Search } from './search.js';
import { SourcePane } from './source.js';

// The panes must have their sizes before they scroll to anything.
document.body.removeAttribute('aria-busy');
const graphPane = new GraphPane();
bindKeys(new Search(), graphPane);
// The frame and the bar come first, since they give the others their sizes.
start([
  new Frame(),
  new WalkBar(),
  new Inspector(),
  new SourcePane(),
  new ListingPane(),
  graphPane,
  new FindingsPane(),
  new RoutesPane(),
]);
