"""Loses a lease on each call of fetch(), unless MENDED is in the environment."""

import os

import requests

SESSION = requests.Session()
SESSION.trust_env = False


def fetch():
    response = SESSION.get(os.environ["URL"], stream=True, timeout=60)  # site
    if "MENDED" in os.environ:
        response.close()
    return response.status_code


def fetch_and_close():
    return SESSION.get(os.environ["URL"], timeout=60).status_code
