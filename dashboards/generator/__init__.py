"""Makes the dashboards and the alert rules: `build/venv/bin/python -m dashboards.generator`."""
