// usage: node webgpu_cases.js FOLDER list|run QUERY...
// Lists or runs the WebGPU conformance suite's cases. The suite's own command takes one query a process.
'use strict';
const fs = require('fs');
const path = require('path');

const [folder, mode, ...queries] = process.argv.slice(2);
process.chdir(folder);
const part = name => require(path.resolve('out-node/common', name));

// Written at once, so that it keeps its place among the driver's messages and outlasts a crash.
process.stdout._handle?.setBlocking(true);

part('framework/resources.js').setBaseResourcePath('out-node/resources');
part('framework/data_cache.js').dataCache.setStore({
  load: name => fs.promises.readFile(path.join('out-node/resources/cache', name)),
});
let gpu; // Dawn's instance must outlive its devices.
part('util/navigator_gpu.js').setGPUProvider(
  () => (gpu ??= require(path.resolve('dawn.js')).create(['backend=vulkan']))
);

async function run(name, testCase) {
  const [recorder, result] = new (part('internal/logging/logger.js').Logger)().record(name);
  await testCase.run(recorder, []);
  for (const message of result.status === 'pass' ? [] : result.logs ?? [])
    console.log(`${message.name}: ${message.message}`);
  console.log(`RESULT ${result.status} ${name}`);
}

async function main() {
  const loader = new (part('internal/file_loader.js').DefaultTestFileLoader)();
  for (const query of queries) {
    for (const testCase of await loader.loadCases(part('internal/query/parseQuery.js').parseQuery(query))) {
      if (mode === 'run') await run(query, testCase);
      else if (!testCase.isUnimplemented) console.log(testCase.query.toString());
    }
  }
  process.exit(0);
}

main();
