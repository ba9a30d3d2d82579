# Makes a page of the runbook's HTML: anchors on its headings and on the rows of the table of health, and no links to
# pages that the agent does not serve.
1i <!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><title>leasewatch runbook</title><link rel="icon" href="data:,"><link rel="stylesheet" href="page.css"><header><div class="controls"><a class="brand" href="./">leasewatch</a></div></header><main class="runbook">
s|<h2>([a-z_]+)</h2>|<h2 id="\1">\1</h2>|
/<h1>Route health/,$ s|^<td><code>([a-z_]+)</code></td>$|<td id="health-\1"><code>\1</code></td>|
s|<a href="findings\.md#|<a href="#|g
s|<a href="([a-z-]+\.md)[^"]*">([^<]*)</a>|\2 (docs/\1)|g
