// Calls a URL as often as each line of input says, and looks only at the status. With "mended" it reads its responses.
const http = require('node:http');
const readline = require('node:readline');

const [url, mode] = process.argv.slice(2);
const agent = new http.Agent({keepAlive: true});

function check() {
  return new Promise((resolve, reject) => {
    const answered = (response) => mode === 'mended' ? response.resume().on('close', resolve) : resolve();
    http.get(url, {agent}, answered).on('error', reject);
  });
}

async function main() {
  for await (const line of readline.createInterface({input: process.stdin})) {
    for (let calls = Number(line); calls > 0; calls--) await check();
    console.log(JSON.stringify({pid: process.pid}));
  }
  process.exit(0);
}

main();
