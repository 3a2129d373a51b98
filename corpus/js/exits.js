// Jumps out of loops and a switch, through an iterator and a `finally`.
function first(rows) {
  search: for (const row of rows) {
    try {
      switch (row.kind) {
        case "skip":
          continue search;
        case "stop":
          break search;
        default:
          return row;
      }
    } finally {
      release(row);
    }
  }
}
