"""Reads a report over and over, so that a test knows what showed, however briefly, and that someone was looking."""

import http.client
import threading
import time
import urllib.error
from datetime import datetime

from harness.tools import eventually


def causes(report):
    """The findings, risky_config aside."""
    return [finding for finding in report["findings"] if finding["kind"] != "risky_config"]


class Watch:
    """Watches a Child that is Serving, until stop()."""

    def __init__(self, server):
        self.server = server
        self.sightings = set()  # of (kind, route)
        self.latest = None
        self.fault = None
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self.keep_looking, daemon=True)
        self.thread.start()

    def note(self, report):
        self.sightings.update([(finding["kind"], finding["route"]) for finding in causes(report)])
        self.latest = report

    def keep_looking(self):
        unanswered = None
        while not self.stopping.wait(0.2):
            try:
                self.server.report()
                # A server stops answering as it ends. If it answers again, it had not ended, and a look was lost.
                self.fault = self.fault or unanswered
            except urllib.error.HTTPError as error:
                self.fault = error
            except (OSError, http.client.HTTPException) as error:
                unanswered = error
            except Exception as error:
                if self.server.process.poll() is None:
                    self.fault = error

    def kinds(self, route=""):
        """The kinds that have shown, on the routes whose names start so."""
        assert self.fault is None, f"the report could not be read: {self.fault!r}"
        return {kind for kind, name in list(self.sightings) if name.startswith(route)}

    def look_for(self, seconds):
        """Returns a report that was made once this time had passed, and that has seen a lease."""
        time.sleep(seconds)
        passed = int(time.time())

        def looked():
            assert self.fault is None, f"the report could not be read: {self.fault!r}"
            report = self.latest
            fresh = report and datetime.fromisoformat(report["time"]).timestamp() >= passed
            return fresh and any(route["leases"] or route["leased"] for route in report["routes"]) and report

        return eventually(looked, describe=lambda: f"no new report with a lease in it; the last was {self.latest}")

    def stop(self):
        self.stopping.set()
        self.thread.join()
