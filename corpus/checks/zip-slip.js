const fs = require('fs'), path = require('path'), AdmZip = require('adm-zip');
require('tar-stream').extract().on('entry', (header, stream) => {
  stream.pipe(fs.createWriteStream(path.join('out', header.name))); // expect: zip-slip
  stream.pipe(fs.createWriteStream(path.join('out', path.basename(header.name)))); // ok
});
for (const entry of new AdmZip('a.zip').getEntries()) {
  const target = path.resolve('out', entry.entryName);
  fs.writeFileSync(target, entry.getData()); // expect: zip-slip
  if (target.startsWith(path.resolve('out') + path.sep)) fs.writeFileSync(target, entry.getData()); // ok
}
