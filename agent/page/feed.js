// One address of the agent: its last good answer, how old that is, and what went wrong since.

const PATIENCE_MS = 20_000;

async function load(path, read) {
  const response = await fetch(path, {cache: 'no-store', signal: AbortSignal.timeout(PATIENCE_MS)}).catch((error) => {
    throw new Error(error.name === 'TimeoutError' ? 'The agent does not answer.' : 'The agent cannot be reached.');
  });
  // The agent explains its errors in plain text. Anything else is from something in between, such as a proxy.
  if (!response.ok && response.headers.get('content-type')?.startsWith('text/plain')) {
    throw new Error((await response.text()).slice(0, 300));
  }
  if (!response.ok) throw new Error(`A server in front of the agent answered with status ${response.status}.`);
  return response[read]().catch(() => {
    throw new Error(
        'The answer was cut short, or is not from the agent. If there is a login in between, reload the page.');
  });
}

export class Feed {
  value;
  problem = '';
  triedAt = 0;
  freshAt = 0;  // when the value was asked for
  busy = false;

  constructor(path, read = 'json') {
    this.path = path;
    this.read = read;
  }

  async refresh() {
    this.busy = true;
    this.triedAt = Date.now();
    try {
      this.value = await load(this.path, this.read);
      this.freshAt = this.triedAt;
      this.problem = '';
    } catch (error) {
      this.problem = error.message;
    }
    this.busy = false;
  }
}
